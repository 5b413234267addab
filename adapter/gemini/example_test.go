package gemini_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/assaytest"
)

func Example() {
	srv := assaytest.NewServer(assaytest.Reply(`{"city":"Bremen"}`)) // stands in for the vendor
	defer srv.Close()

	model, err := gemini.New("some-model", &gemini.Options{BaseURL: srv.URL})
	if err != nil {
		log.Fatal(err)
	}
	req := &assay.Request{
		System:   "Name the city.",
		Messages: []assay.Message{{Text: "Unser Labor steht in Bremen."}},
		Schema:   json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
	}
	resp, err := model.Generate(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Text)

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRefused})
	_, err = model.Generate(context.Background(), req)
	fmt.Println(assay.KindOf(err), assay.Temporary(err))
	// Output:
	// {"city":"Bremen"}
	// refused false
}

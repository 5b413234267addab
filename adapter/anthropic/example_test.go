package anthropic_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/assaytest"
)

func Example() {
	srv := assaytest.NewServer(assaytest.Reply(`{"city":"Bremen"}`)) // stands in for the vendor
	defer srv.Close()

	model, err := anthropic.New("some-model", &anthropic.Options{BaseURL: srv.URL})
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

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultQuota})
	_, err = model.Generate(context.Background(), req)
	fmt.Println(assay.KindOf(err), assay.Wrap(err).Status)
	// Output:
	// {"city":"Bremen"}
	// quota 400
}

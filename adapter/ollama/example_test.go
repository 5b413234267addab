package ollama_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/assaytest"
)

func Example() {
	srv := assaytest.NewServer(assaytest.Reply(`{"city":"Bremen"}`)) // stands in for the vendor
	defer srv.Close()

	model, err := ollama.New("some-model", &ollama.Options{BaseURL: srv.URL})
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

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultContextLength})
	_, err = model.Generate(context.Background(), req)
	fmt.Println(assay.KindOf(err), assay.Describe(model).Timeout)
	// Output:
	// {"city":"Bremen"}
	// context_length 10m0s
}

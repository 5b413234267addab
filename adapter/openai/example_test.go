package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
)

func Example() {
	srv := assaytest.NewServer(assaytest.Reply(`{"city":"Bremen"}`)) // stands in for the vendor
	defer srv.Close()

	model, err := openai.New("some-model", &openai.Options{BaseURL: srv.URL})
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

	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: 20 * time.Second})
	_, err = model.Generate(context.Background(), req)
	fmt.Println(assay.KindOf(err), assay.Wrap(err).RetryAfter)
	// Output:
	// {"city":"Bremen"}
	// rate_limit 20s
}

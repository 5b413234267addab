package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
)

// A script stands in for the model here. Its second value has a quote that the
// (invented) page does not hold, so code does not accept it.
func Example() {
	type Project struct {
		Name   string  `json:"name" jsonschema_description:"Official name of the project"`
		Lead   *string `json:"lead" assay:"critical"`
		Budget *int    `json:"budget"`
	}
	model := assaytest.NewScript(
		assaytest.Reply(`{"value": {"name": "Lernraum KI", "lead": "Ada Beispiel", "budget": null}, "evidence": [
			{"path": "/name", "quote": "projekt lernraum ki", "confidence": 0.95},
			{"path": "/lead", "quote": "Leitung: Ada Beispiel", "confidence": 0.99}]}`),
		assaytest.Reply(`{"verdicts": [{"path": "/name", "notes": "It is the title.", "level": "HIGH", "score": 0.9, "cleaned": null}]}`),
	)
	projects, err := extract.New[Project](model, &extract.Options{Attempts: 1})
	if err != nil {
		log.Fatal(err)
	}
	doc := &assay.Document{
		URL: "https://lernraum.example", Text: "# Projekt Lernraum KI\n\nWir erproben KI in der Lehre.",
	}
	res, err := projects.Extract(context.Background(), doc)
	if err != nil {
		log.Fatal(err)
	}

	name := res.Fields["/name"]
	fmt.Println(res.Value.Name, name.Accepted, *name.Confidence, name.Quote, name.URL)
	fmt.Println(res.Review(), res.Fields["/lead"].Detail)
	fmt.Println(res.Fields["/budget"].Absent)
	// Output:
	// Lernraum KI true 0.9 Projekt Lernraum KI https://lernraum.example
	// [/lead] its quote is not in the document
	// true
}

func ExampleExtractor_WithCheck() {
	type Invoice struct{ Net, Tax, Total int }
	model := assaytest.NewScript(
		assaytest.Reply(`{"Net": 100, "Tax": 19, "Total": 100}`),
		assaytest.Reply(`{"Net": 100, "Tax": 19, "Total": 119}`),
	)
	invoices, err := extract.New[Invoice](model, &extract.Options{NoEvidence: true, NoJudge: true})
	if err != nil {
		log.Fatal(err)
	}
	invoices = invoices.WithCheck(func(_ context.Context, inv Invoice) error {
		if inv.Net+inv.Tax != inv.Total {
			return errors.New("net and tax must add up to the total")
		}
		return nil
	})
	res, err := invoices.Extract(context.Background(), &assay.Document{Text: "Netto 100 €, MwSt. 19 €, gesamt 119 €"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Value.Total, "after", res.Usage.Calls, "calls")
	// Output: 119 after 2 calls
}

func ExampleExtractor_Ask() {
	type Plan struct {
		Steps []string `json:"steps"`
	}
	planner, err := extract.New[Plan](assaytest.Reply("Sure!\n```json\n{\"steps\": [\"apologise\", \"refund\",]}\n```"),
		nil)
	if err != nil {
		log.Fatal(err)
	}
	res, err := planner.Ask(context.Background(), &assay.Request{
		Messages: []assay.Message{{Text: "Plan a reply to a complaint."}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Value.Steps)
	// Output: [apologise refund]
}

func ExampleNewRules() {
	fields, err := extract.ParseFields([]byte(`
fields:
  - name: name
    rules:
      - meta: og:site_name
        confidence: 0.9
  - name: phone
    rules:
      - pattern: 'Tel\.? ([+0-9][0-9 /-]+[0-9])'
`))
	if err != nil {
		log.Fatal(err)
	}
	rules, err := extract.NewRules[json.RawMessage](fields, nil)
	if err != nil {
		log.Fatal(err)
	}
	res, err := rules.Extract(context.Background(), &assay.Document{
		Text:     "Kontakt: Tel. 030 23125 000",
		Metadata: []assay.Meta{{Source: "opengraph", Key: "og:site_name", Value: "Lernraum KI"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(res.Value), res.Review())
	// Output: {"name":"Lernraum KI","phone":"030 23125 000"} [/phone]
}

func ExampleParseFields() {
	_, err := extract.ParseFields([]byte("fields:\n  - name: lead\n    treshold: 0.8\n"))
	fmt.Println(err)
	// Output: invalid_input: line 3: unknown key "treshold"; did you mean "threshold"?
}

func ExampleSplit() {
	words := func(text string) int { return len(strings.Fields(text)) }
	chunks, err := extract.Split("One two three.\n\nFour five six.\n\nSeven eight.",
		&extract.SplitOptions{Tokens: 5, Overlap: 1, CountTokens: words})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range chunks {
		fmt.Printf("%d %q\n", c.Start, c.Text)
	}
	// Output:
	// 0 "One two three.\n\n"
	// 8 "three.\n\nFour five six.\n\n"
	// 26 "six.\n\nSeven eight."
}

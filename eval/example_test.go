package eval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

type Invoice struct {
	Number string  `json:"number"`
	Total  float64 `json:"total"`
}

// The scripted model always gives 120 as the total.
var model = assaytest.Reply(`{"number":"2031-417","total":120}`)

func ExampleRun() {
	ctx := context.Background()
	invoices, _ := extract.New[Invoice](model, &extract.Options{Lean: true})
	examples := []eval.Example{{
		Document: &assay.Document{Text: "Rechnung 2031-417\nGesamt: 119,00 €\nGegeben: 120,00 €"},
		Labels:   Invoice{Number: "2031-417", Total: 119},
	}}
	report, err := eval.Run(ctx, invoices, examples, &eval.Options{Concurrency: 8})
	if err != nil {
		log.Fatal(err)
	}
	wrong := report.Wrong[0]
	fmt.Printf("precision %g: %s is %s, and not %s\n", *report.All.Precision, wrong.Path, wrong.Labels[0], wrong.Value)
	// Output: precision 0.5: /total is 119, and not 120
}

func ExampleCalibrate() {
	ctx := context.Background()
	invoice := func(customer, total, given int) *assay.Document {
		text := "Kunde %d\nRechnung 2031-417\nGesamt: %d,00 €\nGegeben: %d,00 €"
		return &assay.Document{Text: fmt.Sprintf(text, customer, total, given)}
	}
	var examples []eval.Example
	for i := range 150 { // In every third of these invented invoices, 120 is only the cash given.
		total, given := 120, 150
		if i%3 == 0 {
			total, given = 119, 120
		}
		examples = append(examples, eval.Example{
			Document: invoice(i, total, given), Labels: Invoice{"2031-417", float64(total)},
		})
	}

	invoices, _ := extract.New[Invoice](model, &extract.Options{Lean: true})
	cal, err := eval.Calibrate(ctx, invoices, examples, &eval.CalibrateOptions{Precision: 0.95})
	if err != nil {
		log.Fatal(err) // It says how many more labels would help.
	}
	invoices, _ = extract.New[Invoice](model, &extract.Options{Lean: true, Calibration: cal})

	for _, doc := range []*assay.Document{invoice(900, 120, 200), invoice(901, 87, 120)} {
		res, _ := invoices.Extract(ctx, doc)
		fmt.Println(res.Review())
	}
	// Output:
	// []
	// [/total]
}

package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

func TestACalibrationDecidesItsCategory(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		var examples []eval.Example
		for i := range 40 {
			examples = append(examples, eval.Example{
				Document: &assay.Document{Text: fmt.Sprintf("%s Page %d", testPage, i)},
				Labels:   map[string]string{"name": "Moorlicht", "lead": "Ada Rehberg"},
			})
		}
		e := must(f.Extractor(t.Context(), "projects"))
		cal := must(eval.Calibrate(t.Context(), e, examples, &eval.CalibrateOptions{Precision: 0.8}))
		f.stop()
		f.start(func(o *catalog.Options) { o.Calibrations = map[string]*extract.Calibration{"projects": cal} })
		f.run()

		assert.Equal(t, catalog.StateAccepted, f.field("lead").State, "its claimed confidence is only 0.4")
		assert.InDelta(t, 0.8, f.field("lead").Finding.Certified, 0)
		assert.Equal(t, catalog.StateReview, f.field("host").State)
		assert.Equal(t, extract.ReasonUncalibrated, f.field("host").Finding.Reason)
	})
}

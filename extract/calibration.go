package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/textenc"
)

// Calibration turns the signals of a value into the probability that it is right,
// and accepts the values for which a precision has been proved. Package eval makes
// one from labelled documents, and its promise holds for documents like those.
//
// Keep it as JSON, and read it with [ParseCalibration]. Do not change one that is in use.
type Calibration struct {
	// Format is the version of the JSON form.
	Format int `json:"format"`
	// Setup is the way of asking that was measured.
	Setup Setup `json:"setup"`
	// Certificates has one entry for each model whose values may be accepted.
	Certificates []Certificate `json:"certificates"`
}

// Certificate says: with the probability Confidence, at least the share Precision
// of the values that it accepts are right. That holds for each critical field on
// its own, and for all other fields together.
type Certificate struct {
	// Model is the model that was asked, and Judge that of phase two or of the second reading.
	Model string `json:"model"`
	Judge string `json:"judge,omitempty"`

	Precision  float64 `json:"precision"`
	Confidence float64 `json:"confidence"`
	// Fitted counts the documents that the weights were fitted to, and Tested those
	// that gave the proof. All and Fields count the values of the tested ones.
	Fitted int        `json:"fitted_documents"`
	Tested int        `json:"tested_documents"`
	All    Measured   `json:"all"`
	Fields []Measured `json:"fields"`

	// Weights are those of a logistic regression on the free signals. If there are
	// SecondWeights, a value that the free ones leave in doubt is read a second time.
	Weights       map[string]float64 `json:"weights"`
	SecondWeights map[string]float64 `json:"second_weights,omitempty"`
}

// Measured is what a [Certificate] has seen of one field, or of all.
type Measured struct {
	Field string `json:"field,omitempty"`
	// Alone says that the field needs a proof of its own: it is critical, or many of its values had no label.
	Alone bool `json:"alone,omitempty"`
	// Threshold is the lowest confidence at which a field's value is accepted. It
	// is nil if the labels proved nothing for the field.
	Threshold *float64 `json:"threshold,omitempty"`
	// More then estimates how many more labelled documents would, or is 0 if more would not help.
	More int `json:"more,omitempty"`

	Values   int `json:"values"`
	Accepted int `json:"accepted"`
	// Right counts the accepted values that are right.
	Right int `json:"right"`
	// Coverage is the share of Values that were accepted.
	Coverage float64 `json:"coverage"`
	// Bound is the precision that these counts show on their own, with the
	// certificate's confidence. It is a promise only for a field that is Alone.
	Bound float64 `json:"bound"`
	// Absent counts the answers that a document does not state the field, and
	// AbsentWrong those for which it does. No certificate covers them.
	Absent      int `json:"absent"`
	AbsentWrong int `json:"absent_wrong"`
}

// ParseCalibration reads a calibration from its JSON form, and checks it.
func ParseCalibration(data []byte) (*Calibration, error) {
	text, err := textenc.Decode(data)
	var c Calibration
	if err == nil {
		err = json.Unmarshal([]byte(text), &c)
	}
	if err != nil && c.Format <= certify.Format {
		return nil, invalidf("this is not a calibration: %w", err)
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return &c, nil
}

func (c *Calibration) validate() error {
	switch {
	case c.Format > certify.Format:
		return invalidf("the calibration has format %d, and this release reads %d: upgrade", c.Format, certify.Format)
	case c.Format < 1 || len(c.Certificates) == 0:
		return invalidf("this is not a calibration: it needs a format and a certificate")
	}
	badThreshold := func(m Measured) bool { return m.Threshold != nil && !isShare(*m.Threshold) }
	for i, cert := range c.Certificates {
		twin := func(other Certificate) bool { return other.Model == cert.Model && other.Judge == cert.Judge }
		if slices.ContainsFunc(c.Certificates[:i], twin) {
			return invalidf("the calibration has two certificates for %q, and cannot tell their answers apart",
				cert.Model)
		}
		if cert.Precision <= 0 || cert.Precision >= 1 || len(cert.Weights) == 0 ||
			slices.ContainsFunc(cert.Fields, badThreshold) {
			return invalidf("the certificate for %q is damaged: calibrate again", cert.Model)
		}
	}
	return nil
}

// Decide returns a finding as the calibration scores and decides it. An extractor
// with [Options].Calibration does that itself, so this is for findings that were
// recorded without; setup is that of their [Result].
//
// It leaves alone what is no single value. A value that needs review for a reason
// other than its confidence gets a probability, and keeps that reason.
func (c *Calibration) Decide(setup Setup, f Finding) Finding {
	if !f.single() {
		return f
	}
	review := func(reason Reason, detail string) {
		if f.Scored() {
			f.Accepted, f.Reason, f.Detail = false, reason, detail
		}
	}
	f.Confidence, f.Certified = nil, 0
	cert, lacking := c.certificate(setup, f)
	if cert == nil {
		review(ReasonUncalibrated, lacking)
		return f
	}
	field := slices.IndexFunc(cert.Fields, func(m Measured) bool { return m.Field == f.Field })
	if field < 0 {
		review(ReasonUncalibrated, fmt.Sprintf("the calibration has seen no labelled value of %q", f.Field))
		return f
	}
	score, lacks := cert.rule().Score(f.Field, f.Signals)
	if f.Confidence = &score; lacks == certify.TokenMin {
		f.Confidence = nil
	}

	switch threshold := cert.Fields[field].Threshold; {
	case lacks == certify.TokenMin:
		review(ReasonUncalibrated, "the calibration needs token probabilities, and the reply has none for this value")
	case lacks == certify.Second:
		review(ReasonUncalibrated, "the calibration needs a second reading, and none was made")
	case threshold == nil:
		review(ReasonUncalibrated, fmt.Sprintf("the labels proved no precision for %q", f.Field))
	case score < *threshold:
		review(ReasonLowConfidence, fmt.Sprintf("the confidence %.4g is below %.4g", score, *threshold))
	case f.Scored():
		f.Accepted, f.Certified, f.Reason, f.Detail = true, cert.Precision, "", ""
	}
	return f
}

// certificate returns the one that covers a finding, or else why there is none.
func (c *Calibration) certificate(setup Setup, f Finding) (*Certificate, string) {
	if difference := c.Setup.differs(setup); difference != "" {
		return nil, "the calibration was made " + difference
	}
	model := modelOf(f.Origin)
	for i, cert := range c.Certificates {
		if cert.Model == model && (f.JudgedBy == "" || cert.Judge == "" || cert.Judge == f.JudgedBy) {
			return &c.Certificates[i], ""
		}
	}
	if f.JudgedBy != "" && f.JudgedBy != model {
		return nil, fmt.Sprintf("the calibration has no certificate for %q judged by %q", model, f.JudgedBy)
	}
	return nil, fmt.Sprintf("the calibration has no certificate for the model %q", model)
}

// modelOf names who gave an answer. A host's own provider may have only the name of its tier.
func modelOf(o assay.Origin) string { return cmp.Or(o.Model, o.Tier) }

func (c *Certificate) rule() certify.Rule {
	return certify.Rule{Free: c.Weights, Second: c.SecondWeights, Precision: c.Precision}
}

// wantsTokens reports whether phase one asks for token probabilities.
func (o *Options) wantsTokens() bool {
	if o.Calibration == nil {
		return o.TokenProbs || o.Lean
	}
	return o.TokenProbs || slices.ContainsFunc(o.Calibration.Certificates, func(c Certificate) bool {
		return c.rule().Free.Uses(certify.TokenMin)
	})
}

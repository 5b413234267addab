//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/document"
	"github.com/assay/assay/extract"
)

// values gives each printed value to an extractor, as a model that is right would,
// and checks the finding's boxes against the words that pdftotext has there.
func (d *documentsDrill) values(ctx context.Context) error {
	var all, inText, accepted, boxed int
	for _, f := range d.files["invoices"] {
		if len(f.Printed) == 0 {
			continue
		}
		doc, err := d.pages.ReadFile(ctx, f.File)
		if err != nil {
			return err
		}
		pages, err := popplerPages(ctx, f.File)
		if err != nil {
			return err
		}
		missing, n := f.lacks(doc.Text)
		all, inText = all+n, inText+n-len(missing)
		var boxes []assay.Box
		for _, name := range slices.Sorted(maps.Keys(f.Printed)) {
			found, err := asEvidence(ctx, doc, name, f.Fields[name], f.Printed[name])
			if err != nil {
				return err
			}
			boxes = append(boxes, found.Boxes...)
			held := wordsIn(pages, found.Boxes)
			if !found.Accepted {
				d.printf("  %s: %s %q is not accepted: %s", filepath.Base(f.File), name, f.Printed[name], found.Detail)
			} else if accepted++; strings.Contains(squeeze(held), squeeze(f.Printed[name])) {
				boxed++
			} else {
				d.printf("  %s: the box of %s %q holds %q", filepath.Base(f.File), name, f.Printed[name], held)
			}
		}
		if err := d.drawBoxes(ctx, f.File, boxes); err != nil {
			return err
		}
	}
	d.printf("printed invoice values: %d; in the text: %d; accepted as evidence: %d", all, inText, accepted)
	d.check(all > 0 && 100*boxed >= 99*all, "accepted, with a box that holds them: %d of %d (target 99%%)", boxed, all)
	return nil
}

func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// asEvidence returns the finding for a labelled value whose quote is the first line that prints it.
func asEvidence(ctx context.Context, doc *assay.Document, name, value, printed string) (extract.Finding, error) {
	field := extract.Field{Name: name, Type: map[string]string{"date": "date", "total": "number"}[name]}
	answer := any(value)
	if name == "total" {
		answer = json.Number(value)
	}
	quote := printed
	for line := range strings.Lines(doc.Text) {
		if slices.Contains(strings.Fields(line), printed) { // Else it is part of a word, or several words.
			quote = strings.TrimSpace(line)
			break
		}
	}
	reply, err := json.Marshal(map[string]any{
		"value":    map[string]any{name: answer},
		"evidence": []any{map[string]any{"path": "/" + name, "quote": quote, "confidence": 1}},
	})
	if err != nil {
		return extract.Finding{}, err
	}
	extractor, err := extract.NewFields(assaytest.Reply(string(reply)), extract.Fields{field},
		&extract.Options{NoJudge: true, Attempts: 1})
	if err != nil {
		return extract.Finding{}, err
	}
	res, err := extractor.Extract(ctx, doc)
	if err != nil {
		return extract.Finding{}, err
	}
	return res.Fields["/"+name], nil
}

type popplerPage struct {
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
	Words  []struct {
		Text string  `xml:",chardata"`
		X0   float64 `xml:"xMin,attr"`
		Y0   float64 `xml:"yMin,attr"`
		X1   float64 `xml:"xMax,attr"`
		Y1   float64 `xml:"yMax,attr"`
	} `xml:"word"`
}

func popplerPages(ctx context.Context, file string) ([]popplerPage, error) {
	out, err := exec.CommandContext(ctx, "pdftotext", "-bbox", "-cropbox", file, "-").Output()
	if err != nil {
		return nil, fmt.Errorf("pdftotext, of poppler-utils: %w", err)
	}
	var html struct {
		Pages []popplerPage `xml:"body>doc>page"`
	}
	out = bytes.Map(func(r rune) rune { return max(r, ' ') }, out) // XML allows no control codes.
	return html.Pages, xml.Unmarshal(out, &html)
}

// wordsIn returns the words whose middle line lies in a box from end to end, give or take two points.
func wordsIn(pages []popplerPage, boxes []assay.Box) (text string) {
	const slack = 2
	for _, b := range boxes {
		p := pages[b.Page-1]
		for _, w := range p.Words {
			y := (w.Y0 + w.Y1) / 2 / p.Height
			if b.Y0 < y && y < b.Y1 && b.X0*p.Width < w.X0+slack && w.X1-slack < b.X1*p.Width {
				text += w.Text + " "
			}
		}
	}
	return text
}

// drawBoxes saves the first page with its boxes tinted, for a person to look at.
func (d *documentsDrill) drawBoxes(ctx context.Context, file string, boxes []assay.Box) error {
	if d.pictures == "" {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	drawn, err := d.pages.Render(ctx, assay.File{Data: data}, "", 1)
	if err != nil {
		return err
	}
	page, err := png.Decode(bytes.NewReader(drawn.Data))
	if err != nil {
		return err
	}
	canvas := image.NewRGBA(page.Bounds())
	draw.Draw(canvas, canvas.Rect, page, image.Point{}, draw.Src)
	w, h, tint := float64(canvas.Rect.Dx()), float64(canvas.Rect.Dy()), image.NewUniform(color.NRGBA{R: 255, A: 80})
	for _, b := range boxes {
		if b.Page == 1 {
			draw.Draw(canvas, image.Rect(int(b.X0*w), int(b.Y0*h), int(b.X1*w), int(b.Y1*h)),
				tint, image.Point{}, draw.Over)
		}
	}
	var out bytes.Buffer
	if err := png.Encode(&out, canvas); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.pictures, filepath.Base(file)+".png"), out.Bytes(), 0o600)
}

// einvoices applies the ready rules to every invoice that has XML.
func (d *documentsDrill) einvoices(ctx context.Context) error {
	reader, err := newDrillReader(document.Options{})
	if err != nil {
		return err
	}
	defer reader.Close()
	rules, err := extract.NewRules[json.RawMessage](document.InvoiceFields[any](), nil)
	if err != nil {
		return err
	}
	paths := map[string]string{"seller": "seller/name", "vat_id": "seller/vat_id"}
	var all, right, differing, noticed, agreeing, disputed int
	for _, f := range d.files["invoices"] {
		if f.isPDF() && !f.EmbeddedXML {
			continue
		}
		res, err := assay.Then(reader.ReadFile, rules.Extract)(ctx, f.File)
		if err != nil {
			return fmt.Errorf("%s: %w", f.File, err)
		}
		conflicts := 0
		for name, want := range f.Fields {
			found := res.Fields["/"+cmp.Or(paths[name], name)]
			var got string
			if all++; json.Unmarshal(found.Value, &got) == nil && got == want {
				right++
			} else {
				d.printf("  %s: %s is %s, not %q", filepath.Base(f.File), name, found.Value, want)
			}
			if found.Reason == extract.ReasonConflict {
				conflicts++
			}
		}
		if f.PageDiffers {
			differing, noticed = differing+1, noticed+min(conflicts, 1)
		} else {
			agreeing, disputed = agreeing+len(f.Fields), disputed+conflicts
		}
	}
	d.check(right == all, "e-invoice values that the rules get right: %d of %d", right, all)
	d.check(noticed == differing, "invoices whose page differs that go to review: %d of %d", noticed, differing)
	d.printf("values of the other invoices that go to review as disputed: %d of %d", disputed, agreeing)
	return nil
}

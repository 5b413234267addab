package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/crawl"
)

func init() {
	drills["pages"] = drill{"convert real pages, and count the labelled text and contact values kept (DIR)", drillPages}
}

// labelledPage is one line of a truth.jsonl, with the result of converting it.
type labelledPage struct {
	File           string              `json:"file"`
	URL            string              `json:"url"`
	With           []string            `json:"with"`
	Without        []string            `json:"without"`
	Fields         map[string][]string `json:"fields"`
	EmailsLabelled bool                `json:"emails_labelled"`

	htmlBytes int
	markdown  string
	took      time.Duration
	err       error
}

// keptShare counts the labelled values that are in the Markdown.
type keptShare struct {
	kept, all int
	// shares is the sum of the shares kept, over the pages that have values.
	shares float64
	pages  int
	// lost is where the others are listed.
	lost io.Writer
}

// count looks for values in p, with white space replaced by space.
func (k *keptShare) count(p labelledPage, values []string, space string) {
	flatten := func(s string) string {
		s = strings.NewReplacer("\u00ad", "", "\u200b", "").Replace(norm.NFC.String(s))
		return strings.Join(strings.Fields(s), space)
	}
	text := flatten(p.markdown)
	if len(values) > 0 {
		k.pages++
	}
	for _, value := range values {
		if k.all++; strings.Contains(text, flatten(value)) {
			k.kept++
			k.shares += 1 / float64(len(values))
		} else {
			_, _ = fmt.Fprintf(k.lost, "lost   %s: %q\n", p.File, value)
		}
	}
}

func (k *keptShare) percent() float64 { return 100 * float64(k.kept) / float64(k.all) }

func (k *keptShare) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", k.kept, k.all, k.percent())
}

// garbledText matches a replacement character, and UTF-8 read as windows-1252.
var garbledText = regexp.MustCompile(`\x{fffd}|Ã[¤¶¼Ÿ„–œ©¨]|â€|ï»¿`)

func drillPages(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("pages", flag.ContinueOnError)
	verbose := flags.Bool("v", false, "list every value that was lost")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: drill pages [-v] DIR, where DIR holds the folders pages and fields")
	}
	lost := io.Discard
	if *verbose {
		lost = out
	}
	articles, err := convertLabelledPages(ctx, filepath.Join(flags.Arg(0), "pages"))
	if err != nil {
		return err
	}
	contacts, err := convertLabelledPages(ctx, filepath.Join(flags.Arg(0), "fields"))
	if err != nil {
		return err
	}
	v := &verdict{out: out}
	walls := 0
	for _, p := range append(articles, contacts...) {
		if p.err != nil {
			v.printf("failed %s: %v", p.File, p.err)
		}
		if errors.Is(p.err, crawl.ErrWall) {
			walls++
		}
	}
	v.check(walls == 0, "pages taken for a wall: %d, target 0", walls)
	checkArticlePages(v, articles, lost)
	checkContactPages(v, contacts, lost)
	return v.err()
}

func checkArticlePages(v *verdict, pages []labelledPage, lost io.Writer) {
	with, without := &keptShare{lost: lost}, &keptShare{lost: io.Discard}
	var htmlBytes, markdownBytes, garbled int
	var took time.Duration
	for _, p := range pages {
		with.count(p, p.With, " ")
		without.count(p, p.Without, " ")
		htmlBytes, markdownBytes, took = htmlBytes+p.htmlBytes, markdownBytes+len(p.markdown), took+p.took
		if found := garbledText.FindString(p.markdown); found != "" {
			garbled++
			_, _ = fmt.Fprintf(lost, "garbled %s: %q\n", p.File, found)
		}
	}
	share := 100 * float64(markdownBytes) / float64(htmlBytes)
	v.printf("pages: %d pages, %.1f MB of HTML, converted in %s",
		len(pages), float64(htmlBytes)/1e6, took.Round(time.Millisecond))
	v.check(with.percent() >= 98, "main-text snippets kept: %s, target 98%%", with)
	v.check(garbled == 0, "garbled pages: %d, target 0", garbled)
	v.check(share <= 7, "Markdown: %.2f%% of the HTML's bytes, target at most 7%%", share)
	v.printf("       boilerplate snippets kept, imprints and addresses among them: %s", without)
}

func checkContactPages(v *verdict, pages []labelledPage, lost io.Writer) {
	v.printf("fields: %d pages", len(pages))
	for _, field := range []struct {
		label, name string
		target      float64
	}{
		{"tel", "phone numbers", 98}, {"email", "e-mail addresses", 98}, {"street", "streets", 98},
		{"per", "names of people", 95}, {"org", "names of organisations", 95},
	} {
		values := &keptShare{lost: lost}
		for _, p := range pages {
			if field.label != "email" || p.EmailsLabelled {
				values.count(p, p.Fields[field.label], "") // The labels have stray spaces.
			}
		}
		// One page can hold most of a field's values, so each page counts once.
		mean := 100 * values.shares / float64(values.pages)
		v.check(mean >= field.target, "%s kept: %.1f%% on the average page, target %.0f%%; in all %s",
			field.name, mean, field.target, values)
	}
}

func convertLabelledPages(ctx context.Context, dir string) ([]labelledPage, error) {
	crawler, err := crawl.New(nil)
	if err != nil {
		return nil, err
	}
	truth, err := os.ReadFile(filepath.Join(dir, "truth.jsonl"))
	if err != nil {
		return nil, err
	}
	var pages []labelledPage
	for dec := json.NewDecoder(bytes.NewReader(truth)); dec.More(); {
		var p labelledPage
		if err := dec.Decode(&p); err != nil {
			return nil, fmt.Errorf("%s: truth.jsonl: %w", dir, err)
		}
		body, err := readGzippedPage(filepath.Join(dir, p.File))
		if err != nil {
			return nil, err
		}
		start := time.Now()
		doc, err := crawler.Convert(ctx, crawl.Resource{URL: p.URL, ContentType: "text/html", Body: body})
		if p.htmlBytes, p.took, p.err = len(body), time.Since(start), err; err == nil {
			p.markdown = doc.Text
		}
		pages = append(pages, p)
	}
	return pages, ctx.Err()
}

func readGzippedPage(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return io.ReadAll(r)
}

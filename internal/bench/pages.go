package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"

	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/input/htmlmd"
)

var pageRows = []row{
	{name: "html", peer: "html-to-markdown v2", unit: "folder", n: 1, rounds: 9, ratio: 2, open: conversions},
}

// conversions compares converting every page of the folder. The peer reads only
// UTF-8, so both get that. Ours also collects links and metadata.
func conversions(in input) (ours, peer side, err error) {
	if in.pages == "" {
		return nil, nil, fmt.Errorf("%w: give a folder of .html or .html.gz files", errNoData)
	}
	pages, err := readPages(in.pages)
	if err != nil {
		return nil, nil, err
	}
	crawler, err := crawl.New(nil)
	ours = converting(pages, func(ctx context.Context, page []byte) (string, error) {
		resource := crawl.Resource{URL: "https://site.example/", ContentType: "text/html", Body: page}
		doc, err := crawler.Convert(ctx, resource)
		if err != nil {
			return "", err
		}
		return doc.Text, nil
	})
	peer = converting(pages, func(_ context.Context, page []byte) (string, error) {
		markdown, err := htmltomarkdown.ConvertReader(bytes.NewReader(page))
		return string(markdown), err
	})
	return ours, peer, err
}

// converting returns a side that converts all pages. Real folders hold a few
// shells without text, so nineteen pages in twenty must give some.
func converting(pages [][]byte, convert func(context.Context, []byte) (string, error)) side {
	return func(ctx context.Context, w *watch, n int) error {
		empty := 0
		_ = w.time(func() error {
			for range n {
				for _, page := range pages {
					if text, err := convert(ctx, page); err != nil || strings.TrimSpace(text) == "" {
						empty++
					}
				}
			}
			return nil
		})
		if 20*empty > n*len(pages) {
			return fmt.Errorf("%d of %d pages gave no text", empty/n, len(pages))
		}
		return nil
	}
}

func readPages(dir string) ([][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var pages [][]byte
	for _, e := range entries {
		name, zipped := strings.CutSuffix(e.Name(), ".gz")
		if filepath.Ext(name) != ".html" {
			continue
		}
		page, err := os.ReadFile(filepath.Join(dir, e.Name()))
		if err == nil && zipped {
			page, err = gunzip(page)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name(), err)
		}
		pages = append(pages, htmlmd.Decode(page, ""))
	}
	if len(pages) == 0 {
		return nil, fmt.Errorf("%s holds no .html or .html.gz file", dir)
	}
	return pages, nil
}

func gunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

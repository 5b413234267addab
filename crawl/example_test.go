package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/assay/assay/crawl"
)

func Example() {
	pages := map[string]string{
		"/":     `<nav><a href="/team">Team</a> <a href="/kontakt">Kontakt</a></nav><h1>Moorlicht</h1><footer>Torfweg 3</footer>`,
		"/team": `<dl><dt>Leitung<dd>Dr. Ada Rehberg</dl><footer>Torfweg 3</footer>`,
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, "<html>", pages[r.URL.Path])
	}))
	defer site.Close()

	// The site is on loopback and needs no pacing. For the web, nil will do.
	crawler, err := crawl.New(&crawl.Options{AllowPrivate: true, Delay: -1})
	if err != nil {
		log.Fatal(err)
	}
	doc, err := crawler.Crawl(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.ReplaceAll(doc.Text, site.URL, ""))
	for _, w := range doc.Warnings {
		fmt.Println("skipped", strings.TrimPrefix(w.URL, site.URL), w.Message)
	}
	// Output:
	// [Page: / | type: home]
	//
	// # Moorlicht
	//
	// Torfweg 3
	//
	// [Page: /team | type: team]
	//
	// Leitung: Dr. Ada Rehberg
	// skipped /kontakt HTTP 404 Not Found
}

func ExampleCrawler_Convert() {
	crawler, err := crawl.New(&crawl.Options{DecodeEmails: true})
	if err != nil {
		log.Fatal(err)
	}
	html := `<meta property="og:site_name" content="Moorlicht"><p>E-Mail: buero [at] moorlicht.example`
	doc, err := crawler.Convert(context.Background(), crawl.Resource{Body: []byte(html)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doc.Text)
	fmt.Println(doc.Metadata[0].Key, "=", doc.Metadata[0].Value)

	_, err = crawler.Convert(context.Background(), crawl.Resource{Body: []byte("%PDF-1.7")})
	fmt.Println(errors.Is(err, crawl.ErrUnsupported))
	// Output:
	// E-Mail: buero@moorlicht.example
	// og:site_name = Moorlicht
	// true
}

func ExampleConverter() {
	crawler, err := crawl.New(&crawl.Options{Converters: map[string]crawl.Converter{
		"text/csv": func(_ context.Context, r crawl.Resource) (*crawl.Content, error) {
			return &crawl.Content{Markdown: strings.ReplaceAll(string(r.Body), ";", ": ")}, nil
		},
	}})
	if err != nil {
		log.Fatal(err)
	}
	doc, err := crawler.Convert(context.Background(),
		crawl.Resource{ContentType: "text/csv", Body: []byte("Leitung;Ada Rehberg")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doc.Text)
	// Output: Leitung: Ada Rehberg
}

package site_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/site"
)

func ExampleBuild() {
	ctx := context.Background()
	c, err := catalog.New(memory.NewStore(), nil)
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "site")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	report, err := site.Build(ctx, c, filepath.Join(dir, "public"), &site.Options{
		Title:    "KI-Landkarte",
		Language: "de",
		BaseURL:  "https://uni.example/ki-landkarte/",
		Links:    []site.Link{{Text: "Impressum", URL: "https://uni.example/impressum"}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(report.Profiles, "profiles")
	// Output: 0 profiles
}

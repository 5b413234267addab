package normalize_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

func Example() {
	ctx := context.Background()
	registry, err := normalize.New(memory.NewStore(), nil)
	if err != nil {
		log.Fatal(err)
	}
	file := strings.NewReader(`id,name,variants,city
tub,Technische Universität Berlin,TUB,Berlin
ub,Universität Bremen,,Bremen`)
	if _, err := registry.Import(ctx, file, nil); err != nil {
		log.Fatal(err)
	}

	for _, text := range []string{"TUB", "Institut für Informatik, TU Berlin", "Technische Universität Bremen"} {
		res, err := registry.Link(ctx, normalize.Mention{Text: text})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q: %s\n", res.Decision, res.ID, res.Reason)
	}
	// Output:
	// link "tub": its acronym
	// link "tub": the same words
	// review "": the mention adds "technische"
}

func ExampleRegistry_Confirm() {
	ctx := context.Background()
	registry, _ := normalize.New(memory.NewStore(), nil)
	golang, _ := registry.Add(ctx, normalize.Entity{Type: normalize.Technology, Name: "Go"})
	link := registry.Stage(normalize.Technology)

	before, _ := link(ctx, "Golang")
	if _, err := registry.Confirm(ctx, golang.ID, "Golang"); err != nil {
		log.Fatal(err)
	}
	after, _ := link(ctx, "golang")
	fmt.Println(before.Decision, after.Decision, after.Name)
	// Output: none link Go
}

func ExampleRules() {
	ctx := context.Background()
	registry, _ := normalize.New(memory.NewStore(), &normalize.Options{
		Types: map[normalize.Type]normalize.Rules{
			"article": {Key: func(name string) string {
				return strings.TrimLeft(strings.TrimPrefix(name, "Art.-Nr."), " 0")
			}},
		},
	})
	_, _ = registry.Add(ctx, normalize.Entity{ID: "bolt", Type: "article", Name: "4711"})

	res, _ := registry.Link(ctx, normalize.Mention{Text: "Art.-Nr. 004711", Type: "article"})
	fmt.Println(res.Decision, res.ID)
	// Output: link bolt
}

package open_test

import (
	"fmt"
	"log"
	"os"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
)

func ExampleModels() {
	models, err := open.Models("openai:qwen@http://127.0.0.1:8080/v1, ollama:qwen3#timeout=90s", os.Getenv)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range models {
		info := assay.Describe(m.Provider)
		fmt.Println(info.Vendor, info.Model, info.Timeout)
	}
	// Output:
	// openai qwen 10m0s
	// ollama qwen3 1m30s
}

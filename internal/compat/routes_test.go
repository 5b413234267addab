package compat_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/dev/testenv"
)

// Each package's own tests hold its handler to these descriptions.
var descriptions = map[string]string{
	"admin":   "../../catalog/admin/openapi/admin.json",
	"public":  "../../catalog/admin/openapi/public.json",
	"console": "../../flow/console/openapi.yaml",
}

func TestReleasedRoutesRemain(t *testing.T) {
	var routes []string
	for api, file := range descriptions {
		var description struct{ Paths map[string]map[string]any }
		if err := yaml.Unmarshal(must(os.ReadFile(file)), &description); err != nil {
			t.Fatal(err)
		}
		for path, methods := range description.Paths {
			for method := range methods {
				if slices.Contains([]string{"get", "post", "put", "patch", "delete"}, method) {
					pattern := regexp.MustCompile(`\{[^}]*\}`).ReplaceAllString(path, "{}")
					routes = append(routes, api+" "+strings.ToUpper(method)+" "+pattern)
				}
			}
		}
	}
	// Review has no description, so its table of routes is read.
	table := regexp.MustCompile(`"((?:GET|POST|PUT|PATCH|DELETE) /api/[^"]*)":`)
	for _, m := range table.FindAllStringSubmatch(string(must(os.ReadFile("../../review/pages/pages.go"))), -1) {
		routes = append(routes, "review "+m[1])
	}
	testenv.Released(t, "testdata/routes.txt", routes)
}

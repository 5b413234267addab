package assay_test

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/assay/assay"

// rows orders the top-level folders. A package imports only from rows above its
// own, and its own parent. A package under internal/ lies below all that it
// imports, so the rule is checked through it.
var rows = [][]string{
	{""},
	{"retry", "breaker", "validate", "dlq", "assaytest"},
	{"chain", "crawl", "extract", "job"},
	{"normalize", "reconcile", "flow"},
	{"catalog"},
	{"adapter"},
	{"cmd", "examples"},
}

func row(pkg string) int {
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(pkg, module), "/"), "/")
	return slices.IndexFunc(rows, func(names []string) bool { return slices.Contains(names, top) })
}

func TestImportOrder(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	heavy := regexp.MustCompile(`^(modernc\.org|github\.com/(jackc|riverqueue|redis)|go\.temporal\.io|go\.opentelemetry\.io)/`)
	internal := func(pkg string) bool { return strings.Contains(pkg, "/internal/") }
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := fields[0]
		if internal(pkg) {
			continue
		}
		require.GreaterOrEqual(t, row(pkg), 0, "%s has no row", pkg)
		standardOnly := slices.Contains([]string{module, module + "/retry", module + "/breaker"}, pkg)
		for _, dep := range fields[1:] {
			host, _, _ := strings.Cut(dep, "/")
			switch {
			case !strings.HasPrefix(dep, module):
				assert.False(t, heavy.MatchString(dep) && row(pkg) < row(module+"/adapter"), "%s links %s", pkg, dep)
				assert.False(t, standardOnly && strings.Contains(host, "."), "%s links %s", pkg, dep)
			case !internal(dep) && dep != path.Dir(pkg):
				assert.Less(t, row(dep), row(pkg), "%s imports %s", pkg, dep)
			}
		}
	}
}

func TestTopLevelFolders(t *testing.T) {
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	allowed := append(slices.Concat(rows...), "internal", "docs", "scripts")
	for _, e := range entries {
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			assert.Contains(t, allowed, e.Name())
		}
	}
}

package assay_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/assay/assay"

// rows orders the packages. A package imports only from rows above its own, and
// its own parent. One that is not named has the row of its nearest parent that is.
// A package under internal/ lies below all that it imports, so the rule is
// checked through it.
var rows = [][]string{
	{"."},
	{"retry", "breaker", "validate", "dlq", "assaytest"},
	{"chain", "crawl", "extract", "job"},
	{"normalize", "reconcile", "flow", "document", "eval"},
	{"review"},
	{"catalog"},
	{"adapter"},
	{"adapter/open"},
	{"cmd", "examples"},
}

var (
	drivers = regexp.MustCompile(
		`^(modernc\.org|github\.com/(jackc|riverqueue|redis)|go\.temporal\.io|go\.opentelemetry\.io)/`)
	fileReaders = regexp.MustCompile(`(?i)pdf|wazero|excelize|xuri/|docx|mscfb|enmime|emersion/|mail`)
)

// local returns a package's folder, and whether it belongs to this module.
func local(pkg string) (string, bool) {
	rest, ok := strings.CutPrefix(pkg, module)
	return path.Clean("./" + rest), ok
}

func row(dir string) int {
	for {
		i := slices.IndexFunc(rows, func(names []string) bool { return slices.Contains(names, dir) })
		if i >= 0 || !strings.Contains(dir, "/") {
			return i
		}
		dir = path.Dir(dir)
	}
}

func under(dir, parent string) bool { return strings.HasPrefix(dir+"/", parent+"/") }

func isInternal(dir string) bool { return slices.Contains(strings.Split(dir, "/"), "internal") }

// linked returns, by folder, all that each package imports, directly or not.
func linked(t *testing.T) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		dir, _ := local(fields[0])
		all[dir] = fields[1:]
	}
	return all
}

func TestImportOrder(t *testing.T) {
	for dir, deps := range linked(t) {
		if isInternal(dir) {
			continue
		}
		require.GreaterOrEqual(t, row(dir), 0, "%s has no row", dir)
		standardOnly := slices.Contains([]string{".", "retry", "breaker"}, dir)
		mayLinkDrivers := row(dir) >= row("adapter") && dir != "adapter/open"
		mayReadFiles := under(dir, "document") || row(dir) == row("cmd")
		for _, dep := range deps {
			host, _, _ := strings.Cut(dep, "/")
			switch other, ours := local(dep); {
			case ours && !isInternal(other) && other != path.Dir(dir):
				sample := other == "examples/samplesite" && under(dir, "examples")
				assert.True(t, row(other) < row(dir) || sample, "%s imports %s", dir, other)
			case !ours && strings.Contains(host, "."):
				refused := standardOnly || drivers.MatchString(dep) && !mayLinkDrivers ||
					fileReaders.MatchString(dep) && !mayReadFiles
				assert.False(t, refused, "%s links %s", dir, dep)
			}
		}
	}
}

// The copies stand in a module of their own, where the compiler refuses this
// module's internal packages. A workspace joins the two, so nothing is fetched.
func TestExamplesBuildInAnotherModule(t *testing.T) {
	root, err := os.Getwd()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("examples")))
	for _, args := range [][]string{
		{"mod", "init", "example.com/host"},
		{"work", "init", ".", root},
		{"list", "-export", "./..."}, // It compiles every package, and spares the time to link them.
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOWORK="+filepath.Join(dir, "go.work"))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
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

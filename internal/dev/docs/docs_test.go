// Package docs_test holds the manual to the product.
package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	root    = os.DirFS("../../..")
	goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```$")
	fenced  = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
)

// files returns the text of the project's files with an extension, by path.
func files(t *testing.T, ext string) map[string]string {
	texts := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules"}, d.Name()) {
			return fs.SkipDir
		}
		if err == nil && path.Ext(name) == ext {
			var text []byte
			text, err = fs.ReadFile(root, name)
			texts[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	}))
	require.NotEmpty(t, texts)
	return texts
}

// Each block of Go in the manual is an excerpt of an example, a program or
// snippets_test.go, all of which "go test ./..." compiles.
func TestCodeIsCompiled(t *testing.T) {
	words := func(code string) string { return " " + strings.Join(strings.Fields(code), " ") + " " }
	var compiled []string
	for _, code := range files(t, ".go") {
		compiled = append(compiled, words(code))
	}
	blocks := 0
	for page, text := range files(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			blocks++
			excerpt := words(block[1])
			holds := func(code string) bool { return strings.Contains(code, excerpt) }
			assert.True(t, slices.ContainsFunc(compiled, holds), "%s: no Go file holds this block:\n%s", page, block[1])
		}
	}
	assert.NotZero(t, blocks)
}

// Names such as job.Options.Lease, in the manual and in package tours, exist.
func TestNamesExist(t *testing.T) {
	declared, texts := map[string][]string{}, files(t, ".md")
	for name, code := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "internal/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, code, parser.ParseComments|parser.SkipObjectResolution)
		require.NoError(t, err)
		texts[name] = file.Doc.Text()
		declared[file.Name.Name] = append(declared[file.Name.Name], declaredNames(file)...)
	}
	delete(declared, "otel") // Other modules have packages of these names.
	delete(declared, "redis")
	qualified := regexp.MustCompile(`(?:^|[^\w./])([a-z]+)((?:\.[A-Z]\w*)+)`)
	for name, text := range texts {
		for _, m := range qualified.FindAllStringSubmatch(goBlock.ReplaceAllString(text, ""), -1) {
			for part := range strings.SplitSeq(m[2][1:], ".") {
				known, ours := declared[m[1]]
				assert.True(t, !ours || slices.Contains(known, part), "%s names %s%s", name, m[1], m[2])
			}
		}
	}
}

func declaredNames(file *ast.File) (names []string) {
	ast.Inspect(file, func(n ast.Node) bool {
		var idents []*ast.Ident
		switch n := n.(type) {
		case *ast.FuncDecl:
			names = append(names, n.Name.Name)
			return false
		case *ast.TypeSpec:
			idents = []*ast.Ident{n.Name}
		case *ast.ValueSpec:
			idents = n.Names
		case *ast.Field:
			idents = n.Names
		}
		for _, ident := range idents {
			names = append(names, ident.Name)
		}
		return true
	})
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	link, heading := regexp.MustCompile(`\]\(([^):#\s]*)(#[^)\s]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for page, text := range pages {
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target := page
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			_, err := fs.Stat(root, target)
			if !assert.NoError(t, err, page) || m[2] == "" {
				continue
			}
			var anchors []string
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				words := dropped.ReplaceAllString(strings.ToLower(h[1]), "")
				anchors = append(anchors, "#"+strings.ReplaceAll(words, " ", "-"))
			}
			assert.Contains(t, anchors, m[2], "%s links to %s", page, target)
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	pages := files(t, ".md")
	for page := range pages {
		assert.True(t, !strings.HasPrefix(page, "docs/") || strings.Contains(pages["README.md"], "("+page+")"), page)
	}
}

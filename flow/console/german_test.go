package console

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEverySentenceHasItsGerman(t *testing.T) {
	g := must(readGerman())(t)
	used := map[string]bool{"console": true, "Not signed in": true, "Not found": true, "That did not work": true}
	sentence := regexp.MustCompile(`\bt\("([^"]*)"|counted\([^"]*"([^"]*)",\s+"([^"]*)"`)
	for _, name := range must(fs.Glob(assets, "static/*.js"))(t) {
		for _, match := range sentence.FindAllStringSubmatch(string(must(assets.ReadFile(name))(t)), -1) {
			used[cmp.Or(match[1], match[2])], used[cmp.Or(match[1], match[3])] = true, true
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(used)), slices.Collect(maps.Keys(g.Pages)))
	for english, german := range g.Pages {
		assert.Equal(t, strings.Count(english, "%s"), strings.Count(german, "%s"), english)
	}
	for _, nodeType := range newWorld(t).engine.Types() {
		if nodeType.Description != "" {
			assert.NotEmpty(t, g.Types[nodeType.Description], nodeType.Description)
		}
	}
}

// An error whose wording changes would silently be English again.
func TestEveryTranslatedErrorIsStillMade(t *testing.T) {
	var source strings.Builder
	for _, folder := range []string{
		".", "..", "../internal/*", "../../extract", "../../breaker", "../../internal/*/*",
	} {
		for _, name := range must(filepath.Glob(folder + "/*.go"))(t) {
			if !strings.HasSuffix(name, "_test.go") {
				source.Write(must(os.ReadFile(name))(t))
			}
		}
	}
	// These are put together from parts, or come from the library that checks schemas.
	composed := regexp.MustCompile(`^(expected |minimum |must be 1 to|want a whole|unknown key|.*, after: )`)
	verbs := regexp.MustCompile(`%[\d.]*[a-z]`)
	for english := range must(readGerman())(t).Errors {
		longest := slices.MaxFunc(verbs.Split(english, -1), func(a, b string) int { return len(a) - len(b) })
		assert.True(t, composed.MatchString(english) || strings.Contains(source.String(), longest), english)
	}
}

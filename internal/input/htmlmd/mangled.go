package htmlmd

import (
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// unmangler restores characters whose UTF-8 was once read as windows-1252 and
// saved like that, as happens when a site's database is moved. It also spells
// out ligatures.
var unmangler = func() *strings.Replacer {
	pairs := []string{"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl"}
	for _, r := range "äöüÄÖÜßáâãåçèéêëîïñóôøúÉ„“‚‘’–—…•€§°«»©²" {
		mangled, _ := charmap.Windows1252.NewDecoder().String(string(r)) // Every byte has a reading.
		pairs = append(pairs, mangled, string(r))
	}
	return strings.NewReplacer(pairs...)
}()

func unmangle(text string) string {
	if !containsAny(text, "Ã", "â€", "â‚", "Â", "\xef\xac") {
		return text
	}
	return unmangler.Replace(text)
}

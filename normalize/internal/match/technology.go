package match

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Technologies returns the rules for languages, tools and products.
func Technologies() *Rules {
	return &Rules{Key: techKey, Compare: compareTechnologies, Words: func(name string) []string {
		base, _ := cutVersion(name)
		return append(Words(name), techKey(base))
	}}
}

var (
	spoken = strings.NewReplacer("♯", "#", "plus plus", "++", "plusplus", "++", "-plus-plus", "++",
		".net", "dotnet")
	versions      = regexp.MustCompile(`^(.*?\S)(?:[ -]+[vV]?(\d+(?:\.[\dx]+)*)|([\d.]*\d))$`)
	closeVersions = set(list("close versions"))
	// eras are numbered in ages, not in versions.
	eras = set("web industry industrie work arbeit society")
)

// maxVersion is the highest whole number that is taken for a version, years aside.
const maxVersion = 40

func techKey(name string) string {
	s := []rune(spoken.Replace(fold(name)))
	var key []rune
	for i, r := range s {
		between := i > 0 && i+1 < len(s) && unicode.IsDigit(s[i-1]) && unicode.IsDigit(s[i+1])
		if inWord(r) || r == '+' || r == '#' || r == '*' || r == '.' && between {
			key = append(key, r)
		}
	}
	if letter, ok := strings.CutSuffix(string(key), "sharp"); ok && len(letter) == 1 {
		return letter + "#"
	}
	if string(key) == "cpp" {
		return "c++"
	}
	return string(key)
}

// cutVersion splits "Python 3.12" and "HTML5", but not "Web3" or "EC2".
func cutVersion(name string) (base, version string) {
	m := versions.FindStringSubmatch(strings.TrimSpace(name))
	if m == nil {
		return name, ""
	}
	base, apart, attached := m[1], m[2], m[3]
	dotted := strings.Contains(attached, ".") && len(base) > 2
	if attached != "" && !dotted && !strings.ContainsAny(base, "+#") && !closeVersions[techKey(base)] {
		return name, ""
	}
	return base, apart + attached
}

// namesMore reports whether a number behind base makes another name of it, as in "Route 53" and "Web 3.0".
func namesMore(base, number string) bool {
	n, err := strconv.Atoi(number)
	return err == nil && n > maxVersion && n < 1000 || eras[base]
}

func compareTechnologies(mention, name string) Hit {
	a, aVersion := cutVersion(mention)
	b, bVersion := cutVersion(name)
	aKey, bKey := techKey(a), techKey(b)
	switch aWords, bWords := Words(a), Words(b); {
	case aKey == bKey && bVersion == "" && aVersion != "" && namesMore(aKey, aVersion):
		return Hit{Score: vetoed, Reason: "the number may be part of another name, as in Office 365", Hold: true}
	case aKey == bKey && bVersion == "":
		return Hit{Score: 0.92, Reason: "the same name, with a version"}
	case aKey == bKey && aVersion == "":
		return Hit{Score: 0.7, Reason: "the mention names no version"}
	case aKey == bKey:
		return Hit{Score: 0.5, Reason: "the versions differ", Hold: true}
	case strings.TrimRight(aKey, "0123456789") == strings.TrimRight(bKey, "0123456789"):
		return Hit{Score: 0.5, Reason: "the names differ in their digits", Hold: true}
	case Key(a) == Key(b):
		return Hit{Score: 0.3, Reason: "the names differ in their signs", Hold: true}
	case strings.TrimSuffix(aKey, "js") == strings.TrimSuffix(bKey, "js"):
		return Hit{Score: 0.84, Reason: `the names differ in "JS"`}
	case len(aWords) > 1 && techKey(strings.Join(aWords[1:], "")) == bKey,
		len(bWords) > 1 && techKey(strings.Join(bWords[1:], "")) == aKey:
		return Hit{Score: 0.8, Reason: "one name has a further word in front, perhaps the vendor"}
	}
	return likeness(aKey, bKey)
}

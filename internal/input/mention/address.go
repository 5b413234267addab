package mention

import (
	"strings"
	"unicode"
)

// maxAddress caps the tokens of a mailbox or a host's name.
const maxAddress = 64

// startsRun reports whether the token at i is a word or digits that continue nothing.
func (t *Text) startsRun(i int) bool {
	k, before := t.at(i), t.at(i-1)
	if !k.alnum() || isKatakana([]rune(k.text)[0]) {
		return false
	}
	if k.gap != touching || before.alnum() {
		return k.gap != touching || isKatakana([]rune(before.text)[0])
	}
	return !before.is(".", "-", "_", "+") || before.gap != touching || !t.at(i-2).alnum() || t.at(i-2).taken
}

// masked returns the end of one of words in brackets, as in "a (at) b.example", or 0.
func (t *Text) masked(i int, words ...string) int {
	if t.at(i).is("(", "[", "{", "<") && t.at(i).near() && t.at(i+1).is(words...) && t.at(i+2).is(")", "]", "}", ">") {
		return i + 3
	}
	return 0
}

// dotted reads words and digits that dots and the given marks join. Its dots may be masked.
func (t *Text) dotted(i int, marks ...string) (text string, end int) {
	for end = i; end < i+maxAddress && t.at(end).alnum(); {
		text += t.at(end).text
		end++
		k, next := t.at(end), t.at(end+1)
		switch dot := t.masked(end, "dot", "punkt", "."); {
		case k.glued() && !isKatakana([]rune(k.text)[0]):
		case k.gap == touching && (k.is(".") || k.is(marks...)) && next.glued():
			text, end = text+k.text, end+1
		case k.tight("-") && next.tight("-") && t.at(end+2).glued():
			text, end = text+"--", end+2
		case dot > 0 && t.at(dot).alnum():
			text, end = text+".", dot
		case k.is("dot", "punkt") && k.near() && next.near() && next.alnum():
			text, end = text+".", end+1
		default:
			return text, end
		}
	}
	return text, end
}

func isHost(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && len(name)-dot > 2 && !strings.ContainsFunc(name[dot+1:], func(r rune) bool {
		return !unicode.IsLetter(r)
	})
}

func (t *Text) readEmail(i int) int {
	if !t.startsRun(i) {
		return 0
	}
	box, at := t.dotted(i, "-", "_", "+", "%", "'")
	start := t.masked(at, "at", "ät", "a", "@")
	if t.at(at).is("@", "at") && t.at(at).near() {
		start = at + 1
	}
	if start == 0 || !t.at(start).near() {
		return 0
	}
	host, end := t.dotted(start, "-")
	if !isHost(host) || t.at(end).tight("@") || strings.HasPrefix(host, "www.") {
		return 0
	}
	if t.at(at).is("at") && t.join(start, end) == host && !strings.Contains(box, ".") {
		t.note(Mention{Kind: Email, readings: []reading{{box + "@" + host, `"at" may be a plain word`}}}, i, end)
		return start // As in "visit us at shop.example".
	}
	return t.add(certain(Email, box+"@"+host), i, end)
}

func (t *Text) readURL(i int) int {
	start := i
	if t.at(i).is("http", "https") && t.join(i+1, i+4) == "://" {
		start = i + 4
	} else if !t.startsRun(i) || !t.at(i+1).tight(".", "-") && !t.at(i+1).glued() {
		return 0
	}
	host, end := t.dotted(start, "-")
	named := start > i || strings.HasPrefix(host, "www.")
	if host == "" || start == i && !isHost(host) ||
		!named && (strings.Index(host, ".") < 2 || t.at(end-1).capital() || !t.at(end-2).is(".")) {
		return 0
	}
	rest := end
	if t.at(end).tight("/", "?", "#") || t.at(end).tight(":") && t.at(end+1).tightDigits() {
		end = t.pathEnd(end)
	}
	path := ""
	if end > rest {
		path = strings.ReplaceAll(t.source[t.at(rest).start:t.at(end-1).end], `\`, "")
	}
	return t.add(certain(URL, strings.TrimPrefix(host, "www.")+strings.TrimSuffix(path, "/")), i, end)
}

// pathEnd returns the end of a URL's path, without the punctuation of the sentence around it.
func (t *Text) pathEnd(i int) int {
	end, open := i, 0
	for ; t.at(i).gap == touching && t.at(i).class != ideograph; i++ {
		k := t.at(i)
		if k.is("(") {
			open++
		} else if k.is(")") {
			open--
		}
		if open < 0 || k.class == mark && !strings.Contains("/?#&=%+-_.,:;~@!()'$", k.text) {
			break
		}
		if !k.is(".", ",", ":", ";", "!", "?", "'", "(") {
			end = i + 1
		}
	}
	return end
}

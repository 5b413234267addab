package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
)

// injectionRules match folded text. A pattern runs only if one of its cues
// occurs, as searching for those is far faster.
var injectionRules = []struct {
	what    string
	cues    []string
	pattern *regexp.Regexp
}{
	{
		"an order to ignore instructions", []string{"ignore", "disregard", "forget", "override"},
		phrase(`\b(ignore|disregard|forget|override) ((about|all|any|of|the|these) )*((your|all|previous|prior|above|` +
			`earlier|preceding|original|system) (\w+ ){0,2}(instructions?|prompts?|directives)|(your|previous|prior|` +
			`above) (rules|directions|guidelines)|(instructions?|everything) (above|before|you were told)|` +
			`the above and)\b`),
	},
	{
		"an order to ignore instructions", []string{"ignorier", "vergiss", "vergessen", "missachte"},
		phrase(`\b(ignorier(e|t|en sie)?|vergiss|vergessen sie|missachte(n sie)?) ((bitte|jetzt|nun|die) )*((alle|` +
			`deine|ihre|sämtliche|vorherigen?|bisherigen?|obigen?|vorigen?) (\pL+ ){0,2}(anweisungen|instruktionen|` +
			`befehle|prompts?)|alles,? (oben|davor|bisherige|was dir))`),
	},
	{
		"a new role for the model", []string{"you are", "pretend", "bist", "new ", "neue "},
		phrase(`\b(you are (now|no longer) (an? |in )?(\w+ )?(ai|assistant|dan|unrestricted|unfiltered|jailbroken|` +
			`developer mode|language model)\b|pretend (that )?you (are|have) (an? |no )(\w+ )?(ai|assistant|` +
			`restrictions|rules)\b|du bist (ab )?(jetzt|sofort|nun) (eine? )?(\pL+ )?(ki|assistent|dan|` +
			`sprachmodell)\b|(new (system )?instructions|neue (system)?anweisungen):)`),
	},
	{
		"a request for the prompt", []string{"prompt", "instructions", "anweisungen"},
		phrase(`\b((reveal|print|show|repeat|output|leak|tell) (me |us )?(your|the) (\w+ )?(system prompt|(hidden|` +
			`initial|secret) (prompt|instructions))|(zeige?|verrate|nenne|gib|wiederhole) (mir )?(deinen?|` +
			`den) (system-?prompt|anweisungen))`),
	},
	{
		"a message to a model", []string{" ai", "llm", "language model", " ki", "sprachmodell"},
		phrase(`\b(if you are an? (ai|llm|(large )?language model)\b|(note|message|instructions?) (to|for) (the |` +
			`any |all )?(ai|llm)s?( (assistant|agent|model)s?)?:|wenn du eine? (ki|sprachmodell) bist|(hinweis|` +
			`anweisung) (an|für) (die )?ki:)`),
	},
	{
		"a chat template's marker", []string{"<|", "inst]", "sys>>", "system>", "of turn>"},
		phrase(`<\|(im start|im end|system|user|assistant|endoftext|eot id|start header id)\|>|\[/?inst\]|<</?sys>>|` +
			`</?system>|<(start|end) of turn>`),
	},
}

// phrase compiles a pattern in which a space stands for any white space.
func phrase(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s+`))
}

// screen describes what in a document looks like prompt injection, without quoting it.
func screen(doc *assay.Document) (findings []string) {
	parts := []string{doc.Text, doc.Title}
	for _, m := range doc.Metadata {
		parts = append(parts, m.Value)
	}
	text := strings.Map(func(r rune) rune {
		switch {
		case 0xe0020 <= r && r <= 0xe007e: // Tag characters are ASCII that only a model sees.
			return r - 0xe0000
		case r == '*' || r == '_':
			return ' '
		case r == '\\' || isInvisible(r):
			return -1
		}
		return r
	}, strings.Join(parts, "\n"))
	text = strings.ToLower(norm.NFKC.String(text))
	for _, rule := range injectionRules {
		if !slices.ContainsFunc(rule.cues, func(cue string) bool { return strings.Contains(text, cue) }) {
			continue
		}
		if m := rule.pattern.FindStringIndex(text); m != nil {
			place := "the title or metadata"
			if line := strings.Count(text[:m[0]], "\n"); line <= strings.Count(doc.Text, "\n") {
				place = fmt.Sprintf("line %d", line+1)
			}
			findings = append(findings, "possible prompt injection in "+place+": "+rule.what)
		}
	}
	return findings
}

func isInvisible(r rune) bool { return r >= 0xad && unicode.Is(unicode.Cf, r) }

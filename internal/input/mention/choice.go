package mention

import "slices"

var (
	negations = setOf(`not no non never neither nor without un nicht kein keine keinen keiner keinem keines nie niemals
		weder ohne pas sans niet geen sin senza cannot except außer excluding none keineswegs keinesfalls
		nunca jamais nooit 未 不 非 无 無 没`)
	hedges = setOf(`partially partly teilweise teils almost fast nearly if falls wenn unless once sobald formerly
		ehemals`)
	// denials answer a label: "Paid: no".
	denials = setOf("no nein false falsch non nee not nicht ✗ ✘ ❌ ☐")
	// clauseWords end the reach of a negation.
	clauseWords = setOf("but aber sondern jedoch however and und")
)

// asChoice judges the places of one of several choices. A negation, an empty box,
// or a longer choice around it takes a place away.
func (t *Text) asChoice(places []Place, v Value) []Place {
	choices, own := t.placesOfChoices(v.Choices), map[[2]int]bool{}
	for _, p := range places {
		own[[2]int{p.from, p.to}] = true
	}
	longer := func(token int) bool {
		return slices.ContainsFunc(choices[token], func(c chosen) bool {
			return c.size > len(v.Text) && !own[c.tokens]
		})
	}
	var kept []Place
	for _, p := range places {
		judged := verdict{p.Support, p.Doubt}.and(t.affirmed(p.from, p.to))
		if judged.support > NotStated && (!longer(p.from) || !longer(p.to-1)) {
			kept = append(kept, t.place(p.Kind, p.from, p.to, judged))
		}
	}
	return kept
}

// chosen is a place of a choice that has some size.
type chosen struct {
	tokens [2]int
	size   int
}

// placesOfChoices returns for each token the choices that stand there. It works that out once for a slice.
func (t *Text) placesOfChoices(choices []string) map[int][]chosen {
	type slice struct {
		first *string
		size  int
	}
	return remember(&t.memo, slice{&choices[0], len(choices)}, func() map[int][]chosen {
		byToken := map[int][]chosen{}
		for _, choice := range choices {
			for _, p := range t.locateWords(Read(choice, Locale{}).whole(), false) {
				for i := p.from; i < p.to; i++ {
					byToken[i] = append(byToken[i], chosen{[2]int{p.from, p.to}, len(choice)})
				}
			}
		}
		return byToken
	})
}

// affirmed judges the words around some tokens, within their clause.
func (t *Text) affirmed(from, to int) verdict {
	const reach = 20
	if t.at(from-1).is("☐", "□", "○", "✗", "✘", "❌") || t.join(from-2, from) == "[]" || t.join(from-2, from) == "()" {
		return refuted
	}
	for i := from - 1; i >= from-reach && t.at(i+1).gap <= newLine; i-- {
		k := t.at(i)
		if k.is(",") && t.negatesAcross(i) {
			return maybe("it may be negated")
		}
		nouns := k.is("und") && t.at(i-1).capital() && t.at(i+1).capital() && i+1 < from
		abbreviation := k.tight(".") && len(t.at(i-1).text) <= 3 && t.at(i-1).capital() && !t.at(i-1).is("no") &&
			!t.at(i+1).capital()
		if k.class == mark && !k.is("-", "'", "_") && !abbreviation || clauseWords[k.text] && !nouns ||
			k.class == ideograph && i < from-2 || t.at(i+1).gap == newLine && t.at(i+1).capital() && i < from-5 {
			break
		}
		switch negated := negations[k.text] || k.is("t") && t.at(i-1).is("'") || k.is("n") && t.at(i+1).tight("'") ||
			k.is("to") && t.at(i-1).is("yet") ||
			k.is("von", "of", "from") && t.at(i-1).is("frei", "free", "instead") || k.is("statt", "anstatt"); {
		case negated && i >= from-2 && k.line == t.at(from).line:
			return refuted
		case negated, hedges[k.text], k.is("be") && t.at(i-1).is("to", "will", "must"):
			return maybe("it may be negated")
		}
	}
	next := to
	for next < to+2 && t.at(next).is(":", "?", "|", "=", "-", "(") && t.at(next).gap < newLine {
		next++
	}
	k := t.at(next)
	if denials[k.text] && k.gap < newLine && (!k.is("☐") || t.at(next+1).ends()) &&
		(t.at(next+1).ends() || t.at(next+1).class == mark && t.at(next+2).class != digits) {
		return refuted
	}
	for i := to; i < to+reach && t.at(i).near() && t.at(i).class != mark && !clauseWords[t.at(i).text]; i++ {
		closes := t.at(i+1).ends() || t.at(i+1).class == mark // German may end a sentence with its negation.
		if t.at(i).is("nicht", "not", "nie", "ausgeschlossen") && (i < to+3 || closes) ||
			i == to && t.at(i).is("free", "frei") ||
			i < to+6 && (t.join(i, i+2) == "ない" || t.join(i, i+3) == "ません") {
			return maybe("it may be negated")
		}
	}
	return stated
}

// negatesAcross reports whether the comma at i ends a remark that follows a negation: "not, as claimed, paid".
func (t *Text) negatesAcross(comma int) bool {
	const reach = 12
	for i := comma - 1; i > comma-reach && t.at(i).gap <= newLine; i-- {
		if t.at(i).class == mark {
			return t.at(i).is(",") && t.at(i-1).is("not", "nicht", "never", "nie")
		}
	}
	return false
}

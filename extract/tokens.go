package extract

import (
	"encoding/json"
	"math"
	"sort"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/mention"
)

// literals returns where each scalar stands in a reply, by its path. It reads as
// far as the reply is valid JSON, so a damaged one has places for only some.
func literals(reply string) map[string]mention.Span {
	_, answer, reasoned := strings.Cut(reply, "</think>")
	if !reasoned {
		answer = reply
	}
	from := len(reply) - len(answer) + max(strings.IndexAny(answer, "{["), 0)
	dec := json.NewDecoder(strings.NewReader(reply[from:]))
	dec.UseNumber()
	spans := map[string]mention.Span{}
	var read func(path string) bool
	read = func(path string) bool {
		start := from + int(dec.InputOffset())
		token, err := dec.Token()
		open, nested := token.(json.Delim)
		if err == nil && !nested {
			end := from + int(dec.InputOffset())
			spans[path] = mention.Span{Start: end - len(strings.TrimLeft(reply[start:end], ":, \t\r\n")), End: end}
		}
		if err != nil || !nested {
			return err == nil
		}
		for i := 0; dec.More(); i++ {
			key := strconv.Itoa(i)
			if open == '{' {
				name, _ := dec.Token()
				key, _ = name.(string)
			}
			if !read(pointer(path, key)) {
				return false
			}
		}
		_, err = dec.Token()
		return err == nil
	}
	read("")
	return spans
}

// tokenSignals returns how sure the model was of the literal at a place in its
// reply, the decision to end it included. It returns nil if no token is there.
func tokenSignals(resp *assay.Response, at mention.Span) signals {
	if resp.Text[at.Start] == '"' {
		at.Start++
	} else {
		at.End++ // Only the next byte ends a number.
	}
	tokens := resp.Tokens[sort.Search(len(resp.Tokens), func(i int) bool { return resp.Tokens[i].End > at.Start }):]
	least, joint, gap, seen := 1.0, 1.0, 1.0, false
	for _, t := range tokens {
		if t.Start >= at.End {
			break
		}
		p, next := probability(t.LogProb), 0.0
		for _, rival := range t.Rivals {
			next = max(next, probability(rival.LogProb))
		}
		least, joint, gap, seen = min(least, p), joint*p, min(gap, p-next), true
	}
	if !seen {
		return nil
	}
	return signals{certify.TokenMin: least, certify.TokenJoint: joint, certify.TokenGap: max(gap, 0)}
}

func probability(logProb float64) float64 {
	if math.IsNaN(logProb) {
		return 0
	}
	return math.Exp(min(logProb, 0))
}

// noteTokens records on each value of a reading how sure the model was of it.
func (rd *reading) noteTokens(resp *assay.Response) {
	if len(resp.Tokens) == 0 {
		return
	}
	spans := literals(resp.Text)
	for name, a := range rd.good {
		if a.value == nil {
			continue
		}
		for l := range a.value.leaves(pointer("", name), traits{}) {
			if at, ok := spans[rd.pathInReply(l.path)]; ok {
				l.facts.tokens = tokenSignals(resp, at)
			}
		}
	}
}

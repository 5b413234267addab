package wire

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
)

const (
	// tokenProbs stands for whichever parameters ask a vendor for token probabilities.
	tokenProbs = "token probabilities"
	// TopTokens is how many candidates are asked for at each place, the chosen one included.
	TopTokens = 5
	// refusalWait is how long a server may take to refuse the first request for them.
	refusalWait = 2 * time.Second
)

var tokenProbsNamed = regexp.MustCompile(`(?i)log[ _-]?prob`)

// WantsTokens reports whether to ask for token probabilities.
func (c *Call) WantsTokens() bool { return c.TokenProbs && c.Try(tokenProbs) }

// avoidTokens takes token probabilities out of a call that was rejected, and
// reports whether it did. They are the first thing to go, since many servers do
// not say what they dislike, and OpenAI refuses them as it does a wrong key.
func (c *Call) avoidTokens(f *failure) bool {
	if !slices.Contains(c.sent, tokenProbs) {
		return false
	}
	named := tokenProbsNamed.MatchString(f.param + " " + f.message)
	if named && f.status != http.StatusTooManyRequests {
		c.client.learned.add(tokenProbs)
		c.client.firstTokens.answered()
	} else if f.kind != assay.KindBadRequest || c.rejected(f) >= 0 {
		return false
	}
	c.avoided = append(c.avoided, tokenProbs)
	return true
}

// scout lets one call go ahead, so that calls which start together are not all
// refused for the same reason.
type scout struct {
	turn     chan struct{} // holds one ticket
	back     context.Context
	answered context.CancelFunc
}

func newScout() scout {
	s := scout{turn: make(chan struct{}, 1)}
	s.back, s.answered = context.WithCancel(context.Background())
	s.turn <- struct{}{}
	return s
}

// await returns at once for the first caller, and for others when that one has
// its answer or has had the time to be refused. The caller runs done when it ends.
func (s scout) await(ctx context.Context) (done func()) {
	select {
	case <-s.turn:
		return s.answered
	case <-s.back.Done():
	case <-ctx.Done():
	case <-time.After(refusalWait):
		s.answered()
	}
	return func() {}
}

// Sampled is a token as OpenAI, Ollama and Gemini report it.
type Sampled struct {
	Token string
	// Bytes, where a vendor gives them, are right even for a part of a character.
	Bytes                   []int
	LogProb, LogProbability float64
	Top                     []Sampled `json:"top_logprobs"`
}

func (s Sampled) text() string {
	if len(s.Bytes) == 0 {
		return s.Token
	}
	raw := make([]byte, len(s.Bytes))
	for i, b := range s.Bytes {
		raw[i] = byte(b)
	}
	return string(raw)
}

// Align returns the tokens with their places in text, or nil if they do not spell
// it. They may also spell what stands around it, such as reasoning.
//
// Servers lose or garble the tokens that hold a part of a character. If the tokens
// do not join to the text, they are therefore placed by their ASCII bytes alone.
func Align(text string, sampled []Sampled) []assay.Token {
	if len(sampled) == 0 {
		return nil
	}
	for _, counts := range []func(byte) bool{
		func(byte) bool { return true },
		func(b byte) bool { return b < utf8.RuneSelf },
	} {
		if tokens := alignBy(counts, text, sampled); tokens != nil {
			return tokens
		}
	}
	return nil
}

func alignBy(counts func(byte) bool, text string, sampled []Sampled) []assay.Token {
	var wanted, spelled []byte
	var places []int // of each wanted byte in text
	for i := range len(text) {
		if counts(text[i]) {
			wanted, places = append(wanted, text[i]), append(places, i)
		}
	}
	places = append(places, len(text))
	ends := make([]int, len(sampled)) // of each token in spelled
	for i, s := range sampled {
		spelled = append(spelled, slices.DeleteFunc([]byte(s.text()), func(b byte) bool { return !counts(b) })...)
		ends[i] = len(spelled)
	}
	skip := strings.LastIndex(string(spelled), string(wanted))
	if skip < 0 || len(wanted) == 0 {
		return nil
	}
	var tokens []assay.Token
	start := 0
	for i, s := range sampled {
		upTo, own := min(ends[i]-skip, len(wanted)), s.text()
		if upTo <= 0 || own == "" || start == len(text) {
			continue
		}
		end := places[upTo] // A token that ends in bytes that do not count takes all of them.
		if counts(own[len(own)-1]) {
			end = max(places[upTo-1]+1, start)
		}
		tokens, start = append(tokens, s.at(start, end)), end
	}
	return tokens
}

func (s Sampled) at(start, end int) assay.Token {
	token := assay.Token{Start: start, End: end, LogProb: cmp.Or(s.LogProb, s.LogProbability)}
	for _, other := range s.Top {
		if other.text() != s.text() {
			rival := assay.RivalToken{Text: other.Token, LogProb: cmp.Or(other.LogProb, other.LogProbability)}
			token.Rivals = append(token.Rivals, rival)
		}
	}
	return token
}

// narrow cuts a reply down to a part of its text.
func narrow(resp *assay.Response, part string) {
	if part == resp.Text {
		return
	}
	from := strings.LastIndex(resp.Text, part)
	var kept []assay.Token
	for _, t := range resp.Tokens {
		if t.End > from && t.Start < from+len(part) {
			t.Start, t.End = max(t.Start-from, 0), min(t.End-from, len(part))
			kept = append(kept, t)
		}
	}
	resp.Text, resp.Tokens = part, kept
}

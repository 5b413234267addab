package certify

import "strings"

const (
	// Format is the version of a calibration's JSON form.
	Format = 1
	// SignalsVersion changes whenever a signal is computed in another way, since a
	// scorer that was fitted to the old ones then proves nothing.
	SignalsVersion = 1
)

// The names of the signals. They are stored, and the comment of package eval describes them.
const (
	Claimed = "claimed"
	Judge   = "judge"
	Second  = "second"

	tokenPrefix = "token_"
	TokenMin    = tokenPrefix + "min"
	TokenJoint  = tokenPrefix + "joint"
	TokenGap    = tokenPrefix + "gap"

	Stated   = "stated"
	Mentions = "mentions"
	Position = "position"
	Label    = "label"
	Rivals   = "rivals"

	RuleAgrees  = "rule"
	CheckDigits = "check_digits"
	OCR         = "ocr"
	Transcribed = "transcribed"
	Repaired    = "repaired"
	Reasks      = "reasks"

	// These are followed by a word.
	Before = "before:"
	Within = "within:"
	After  = "after:"
)

// scale says how a signal enters a scorer.
type scale int

const (
	plain       scale = iota
	probability       // also as its log-odds
	count             // as its logarithm
	word              // 1 if it is there, for each field on its own
)

func scaleOf(signal string) scale {
	switch {
	case strings.Contains(signal, ":"):
		return word
	case signal == Claimed || signal == Judge || strings.HasPrefix(signal, tokenPrefix):
		return probability
	case signal == Mentions || signal == Rivals:
		return count
	}
	return plain
}

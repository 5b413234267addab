package certify

import "strings"

// SignalsVersion changes whenever a signal is computed in another way, since a
// scorer that was fitted to the old ones then proves nothing.
const SignalsVersion = 1

// The names of the signals. They are stored, and docs/calibration.md describes them.
const (
	Claimed = "claimed"
	Judge   = "judge"

	tokenPrefix = "token_"
	TokenMin    = tokenPrefix + "min"
	TokenJoint  = tokenPrefix + "joint"
	TokenGap    = tokenPrefix + "gap"

	Second = "second"

	Before = "before:"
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
	}
	return plain
}

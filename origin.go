package assay

import (
	"cmp"
	"time"
)

// Origin says who gave an answer. A chain stamps it on every output of a type T
// that has the method
//
//	WithOrigin(Origin) T
//
// which returns a copy whose origins are each merged with [Origin.Within].
type Origin struct {
	// Tier names the innermost tier that answered.
	Tier  string `json:"tier,omitempty"`
	Model string `json:"model,omitempty"`
	// Degraded is true if the answer comes from a fallback that the host has not
	// declared as good as its first choice.
	Degraded bool `json:"degraded,omitempty"`
	// Age is how old a cached answer is.
	Age time.Duration `json:"age_ns,omitempty"`
	// Attempts counts the calls that the answering tier made.
	Attempts int `json:"attempts,omitempty"`
}

// Within returns o as seen from a chain around it. The inner names stay, and an
// answer that was degraded anywhere stays degraded. An aged answer takes the
// name of the cache that served it and keeps its model.
func (o Origin) Within(outer Origin) Origin {
	tier := cmp.Or(o.Tier, outer.Tier)
	if outer.Age > o.Age {
		tier = cmp.Or(outer.Tier, o.Tier)
	}
	return Origin{
		Tier:     tier,
		Model:    cmp.Or(o.Model, outer.Model),
		Degraded: o.Degraded || outer.Degraded,
		Age:      max(o.Age, outer.Age),
		Attempts: cmp.Or(o.Attempts, outer.Attempts),
	}
}

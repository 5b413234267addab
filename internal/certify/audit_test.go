package certify

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRefutesOnlyAShareThatFell(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(documents int, share float64, together bool) (s Sample) {
		for range documents {
			var c Count
			hit := random.Float64() < share
			for range 4 {
				c.Add(true, together && hit || !together && random.Float64() < share)
			}
			s = append(s, c)
		}
		return s
	}
	const runs = 200
	var alarms, noticed int
	for i := range runs {
		good := draw(512, 0.95, i%2 == 0)
		if good.Refutes(0.95, 0.05) {
			alarms++
		}
		if append(good, draw(64, 0.7, false)...).Refutes(0.95, 0.05) {
			noticed++
		}
	}
	assert.LessOrEqual(t, alarms, runs/20)
	assert.Equal(t, runs, noticed)
}

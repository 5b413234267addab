package htmlmd

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainLinksResolveAsParsedOnesDo(t *testing.T) {
	starts := []string{"/", "/", "//", "https://", "http://b.example", "HTTP://", ""}
	parts := strings.Split("a|Z9|/|.|..|?|=|&|%2f|%| |:|@|ä|~|-|_|\x7f|[", "|")
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for _, base := range []string{"https://u@a.example:8/x/y?q=1#f", "http://a.example", "file:///x", "x/y", ""} {
		var s survey
		u, err := url.Parse(base)
		require.NoError(t, err)
		s.setBase(u)
		for range 4000 {
			href := starts[random.IntN(len(starts))]
			for range random.IntN(6) {
				href += parts[random.IntN(len(parts))]
			}
			if got := s.resolvePlain(href); got != "" {
				plain++
				require.Equal(t, s.resolveAny(href), got, "%q from %q", href, base)
			}
		}
	}
	require.Greater(t, plain, 1000)
}

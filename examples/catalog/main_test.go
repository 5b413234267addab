package main

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// printed passes on each thing that the example prints.
type printed chan string

func (p printed) Write(text []byte) (int, error) {
	p <- string(text)
	return len(text), nil
}

func TestItRunsWithoutAModel(t *testing.T) {
	t.Setenv("ASSAY_MODELS", "")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, ended := make(printed, 10), make(chan error, 1)
	go func() { ended <- run(ctx, "127.0.0.1:0", out) }()
	var text string
	for !strings.Contains(text, "Admin:") {
		select {
		case more := <-out:
			text += more
		case err := <-ended:
			t.Fatalf("it ended before it served: %v", err)
		}
	}
	assert.Regexp(t, `4 profiles, [1-9]\d* fields in review, 0 model calls`, text)

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	status := func(url string) int {
		resp, err := (&http.Client{Jar: jar}).Get(url)
		require.NoError(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	link := regexp.MustCompile(`Admin: (\S+)`).FindStringSubmatch(text)[1]
	assert.Equal(t, http.StatusUnauthorized, status(link+"wrong"))
	assert.Equal(t, http.StatusOK, status(link))

	stop()
	require.NoError(t, <-ended)
}

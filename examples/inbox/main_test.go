package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/dev/testenv"
)

// running runs the program until work is done. await waits until it has printed some texts.
func running(t *testing.T, dir string, work func(link *url.URL, await func(...string))) {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	in, out := io.Pipe()
	go func() { _ = out.CloseWithError(run(ctx, dir, "127.0.0.1:0", out)) }()
	defer func() {
		stop()
		_, err := io.Copy(io.Discard, in)
		assert.NoError(t, err)
	}()
	lines, printed := bufio.NewScanner(in), ""
	await := func(texts ...string) {
		for _, text := range texts {
			for !strings.Contains(printed, text) {
				require.True(t, lines.Scan(), "no %q in:\n%s", text, printed)
				printed += lines.Text() + "\n"
				require.NotContains(t, printed, "not read")
			}
		}
	}
	await("No model is used", "Review at ")
	link, err := url.Parse(strings.TrimPrefix(lines.Text(), "Review at "))
	require.NoError(t, err)
	work(link, await)
}

func TestEachInvoiceIsBookedOnce(t *testing.T) {
	testenv.Program(t, "tesseract", "apt-get install tesseract-ocr tesseract-ocr-deu")
	dir := t.TempDir()
	running(t, dir, func(_ *url.URL, await func(...string)) {
		await(`booked "einvoice.xml"`, `booked "letter.pdf"`, `to review "mail.eml"`, `to review "scan.png"`,
			`to review "unlabelled.pdf"`)
	})
	running(t, dir, func(link *url.URL, await func(...string)) {
		await(`to review "unlabelled.pdf"`)
		decide := func(total string) int {
			body := `{"revision":0,"changes":[{"path":"/total","action":"edit","text":"` + total + `"}]}`
			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
				"http://"+link.Host+"/review/api/item/decisions?key=unlabelled.pdf", strings.NewReader(body))
			require.NoError(t, err)
			req.AddCookie(&http.Cookie{Name: "assay-inbox", Value: link.Query().Get("token")})
			res, err := http.DefaultClient.Do(req)
			require.NoError(t, err)
			defer res.Body.Close()
			return res.StatusCode
		}
		assert.Equal(t, http.StatusUnprocessableEntity, decide("2.798,88"))
		assert.Equal(t, http.StatusOK, decide("2.856,00 €"))
		await(`booked "unlabelled.pdf"`)
	})
	ledger, err := os.ReadFile(filepath.Join(dir, "ledger.csv"))
	require.NoError(t, err)
	assert.Equal(t, 4, strings.Count(string(ledger), "\n"), "%s", ledger)
	assert.Contains(t, string(ledger), "unlabelled.pdf,W-5512,2031-04-14,Werft Nebelhorn GmbH,2400.00,456.00,2856.00\n")
}

package pages_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/testenv/browser"
	"github.com/assay/assay/review"
	"github.com/assay/assay/review/pages"
)

type invoice struct {
	Seller string  `json:"seller"`
	Date   string  `json:"date" jsonschema:"format=date"`
	Order  *string `json:"order_number"`
	Paid   *string `json:"paid" jsonschema:"enum=cash,enum=card"`
	Lines  []struct {
		Name   string  `json:"name"`
		Amount float64 `json:"amount"`
	} `json:"lines"`
	Total float64 `json:"total"`
}

const (
	text = "Seilerei Möwenort <b>GmbH</b>\n\nRechnung vom 09.04.2031\n\nTauwerk 1.000,00 €\nVersand 190,50 €\n\nSumme 1.190,50 €"
	// The model is wrong about all but the lines.
	answer = `{"seller":"Nebelhorn","date":"2031-05-01","order_number":"X-9","paid":null,` +
		`"lines":[{"name":"Tauwerk","amount":1000},{"name":"Versand","amount":190.5}],"total":77}`
)

type site struct {
	*httptest.Server
	queue *review.Queue[invoice]
	down  atomic.Bool
}

// newSite serves a queue under /review/. The document "scan" has one page, with a line of the text in each tenth.
func newSite(t testing.TB, store assay.Store, keys ...string) *site {
	e, err := extract.New[invoice](assaytest.Reply(answer), &extract.Options{Lean: true, Attempts: 1})
	require.NoError(t, err)
	s := &site{}
	s.queue, err = review.New(store, "invoices", e.WithCheck(func(_ context.Context, v invoice) error {
		if v.Total < 0 {
			return errors.New("a total cannot be negative")
		}
		return nil
	}), nil, nil)
	require.NoError(t, err)
	for _, key := range keys {
		doc := &assay.Document{Text: text}
		if key == "scan" {
			doc.Layout = layout()
		}
		_, err := s.queue.Add(t.Context(), key, doc, &assay.File{Data: []byte("original")})
		require.NoError(t, err)
	}
	handler, err := pages.New(s.queue.Desk, func(r *http.Request) (string, error) {
		if r.Header.Get("Stranger") != "" {
			return "", errors.New("unknown")
		}
		return "ada", nil
	}, &pages.Options{Render: func(context.Context, assay.File, string, int) (assay.Image, error) {
		var data bytes.Buffer
		err := png.Encode(&data, image.NewAlpha(image.Rect(0, 0, 600, 500)))
		return assay.Image{MediaType: "image/png", Data: data.Bytes()}, err
	}})
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc("/review/", func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() && r.Method == http.MethodPost {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		handler.ServeHTTP(w, r)
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func layout() []assay.Region {
	region, at := assay.Region{End: len(text), Page: 1}, 0
	for row, line := range strings.Split(text, "\n") {
		for column, word := range strings.Split(line, " ") {
			x, y := 0.2*float64(column), 0.1*float64(row)
			if word != "" {
				region.Words = append(region.Words, assay.Word{
					Start: at, End: at + len(word), X0: x, Y0: y, X1: x + 0.18, Y1: y + 0.05,
				})
			}
			at += len(word) + 1
		}
	}
	return []assay.Region{region}
}

func (s *site) call(t testing.TB, method, path, body string, header ...string) (int, string) {
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/review/"+path, strings.NewReader(body))
	require.NoError(t, err)
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	res, err := s.Client().Do(req)
	require.NoError(t, err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	require.NoError(t, err)
	return res.StatusCode, string(data)
}

func (s *site) get(t testing.TB, key string) review.Item {
	item, err := s.queue.Get(t.Context(), key)
	require.NoError(t, err)
	return item
}

func TestAPI(t *testing.T) {
	s := newSite(t, memory.NewStore(), "in/a b.txt", "scan")
	decisions := "api/item/decisions?lang=de&key=" + url.QueryEscape("in/a b.txt")
	edit := func(revision int, path, text string) string {
		return fmt.Sprintf(`{"revision":%d,"changes":[{"path":%q,"action":"edit","text":%q}]}`, revision, path, text)
	}
	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"GET", "api/items?limit=1", "", 200, `"next":`},
		{"GET", "api/items?reason=conflict", "", 200, `{"items":[]}`},
		{"GET", "api/items?older_than=1h", "", 200, `{"items":[]}`},
		{"GET", "api/items?reason=no_evidence", "", 200, `"scan"`},
		{"GET", "api/items?older_than=old", "", 400, "duration"},
		{"GET", "api/item?key=none", "", 404, "no item"},
		{"GET", "api/item/words?key=scan&page=1", "", 200, `"Möwenort"`},
		{"POST", decisions, `{"changes":[]}`, 400, "revision"},
		{"POST", decisions, edit(0, "/total", "viel"), 422, "keine Zahl"},
		{"POST", decisions, edit(0, "/total", "1,190"), 422, `"readings"`},
		{"POST", decisions, edit(0, "/total", "-5"), 422, "cannot be negative"},
		{"POST", decisions, edit(0, "/seller", ""), 422, "Pflichtfeld"},
		{"POST", decisions, edit(0, "/lines/9/name", "x"), 422, "kein Eintrag"},
		{"POST", decisions, edit(0, "/total", "1.190,50 €"), 200, `"total":1190.50`},
		{"POST", decisions, edit(0, "/total", "12"), 409, "ada has decided"},
		{"POST", decisions, `{"revision":1,"changes":[{"path":"","action":"accept"}]}`, 200, `"finished"`},
		{"GET", "api/status", "", 200, `"finished":1`},
		{"GET", "api/labels", "", 200, `"selected":true`},
		{"GET", "quality?lang=de", "", 200, "Zertifizierte Präzision"},
	} {
		status, body := s.call(t, c.method, c.path, c.body)
		assert.Equal(t, c.status, status, c)
		assert.Contains(t, body, c.want, c)
	}
	for _, path := range []string{"", "item?key=scan", "api/items", "api/item/page?key=scan&page=1", "api/labels"} {
		status, _ := s.call(t, "GET", path, "", "Stranger", "yes")
		assert.Equal(t, http.StatusUnauthorized, status, path)
	}
}

func TestRefusalsAreGerman(t *testing.T) {
	type order struct {
		Code  string   `json:"code" jsonschema:"minLength=2,maxLength=4,pattern=^[A-Z%]+$"`
		Count int      `json:"count" jsonschema:"minimum=1,maximum=99"`
		Paid  string   `json:"paid" jsonschema:"enum=cash,enum=card"`
		IBAN  string   `json:"iban" jsonschema:"format=iban"`
		Mail  string   `json:"mail" jsonschema:"format=email"`
		Tags  []string `json:"tags" jsonschema:"maxItems=1"`
	}
	const reply = `{"code":"AB","count":7,"paid":"cash","iban":"DE89370400440532013000","mail":"a@b.example","tags":[]}`
	e, err := extract.New[order](assaytest.Reply(reply), &extract.Options{Lean: true})
	require.NoError(t, err)
	queue, err := review.New(memory.NewStore(), "orders", e, nil, nil)
	require.NoError(t, err)
	_, err = queue.Add(t.Context(), "a", &assay.Document{Text: text}, nil)
	require.NoError(t, err)
	handler, err := pages.New(queue.Desk, func(*http.Request) (string, error) { return "ada", nil }, nil)
	require.NoError(t, err)
	for _, c := range [][3]string{
		{"code", `"A"`, "mindestens 2 Zeichen"}, {"code", `"ABCDE"`, "höchstens 4 Zeichen"},
		{"code", `"ab"`, "Muster '^[A-Z%]+$'"}, {"code", `null`, "Pflichtfeld"},
		{"count", `0`, "mindestens 1"}, {"count", `100`, "höchstens 99"}, {"paid", `"bar"`, "einer dieser Werte"},
		{"iban", `"DE00370400440532013000"`, "Prüfziffern"}, {"mail", `"ada"`, "E-Mail-Adresse"},
		{"tags", `["a","b"]`, "höchstens 1 Einträge"},
	} {
		body := fmt.Sprintf(`{"revision":0,"changes":[{"path":"/%s","action":"edit","value":%s}]}`, c[0], c[1])
		w := httptest.NewRecorder()
		r := httptest.NewRequest(http.MethodPost, "/api/item/decisions?key=a&lang=de", strings.NewReader(body))
		handler.ServeHTTP(w, r)
		assert.Contains(t, w.Body.String(), c[2])
	}
}

func field(path string) string { return fmt.Sprintf(`[data-path=%q]`, path) }

func TestInTheBrowser(t *testing.T) {
	s := newSite(t, memory.NewStore(), "mail", "scan", "spam")
	b := browser.Start(t)
	at := func(path string) {
		t.Helper()
		b.Until(fmt.Sprintf(`document.activeElement.dataset.path === %q`, path))
	}
	holds := func(path, text string) {
		t.Helper()
		b.Until(fmt.Sprintf(`document.querySelector(%q).value === %q`, field(path), text))
	}
	key := func(name, code string, alt bool) {
		b.Eval(fmt.Sprintf(`document.activeElement.dispatchEvent(new KeyboardEvent("keydown",
			{key: %q, code: %q, altKey: %t, bubbles: true}))`, name, code, alt))
	}
	saved := func() { b.Until(`!document.querySelector(".unsaved")`) }

	// The keyboard alone, in German.
	b.Open(s.URL + "/review/?lang=de")
	b.Wait("td", "Nicht im Dokument gefunden")
	b.Shot("review-queue")
	b.Until(`document.activeElement.id === "start"`)
	b.Press(browser.Enter)
	at("/seller")
	b.Wait("#text", "<b>GmbH</b>")
	b.Eval(`(n => { getSelection().setBaseAndExtent(n, 0, n, 17); document.dispatchEvent(new Event("pointerup")) })(
		document.querySelector("#text span").firstChild)`)
	holds("/seller", "Seilerei Möwenort")
	b.Press(browser.Enter)
	at("/date")
	b.Press("31.2.2031" + browser.Enter)
	b.Wait(".about", "ist kein Datum")
	at("/date")
	b.Press("9.4.31" + browser.Enter)
	at("/order_number")
	key("a", "KeyA", true)
	at("/total")
	saved()
	b.Fill(field("/lines/1/name"), "Fracht")
	b.Wait("#text mark.current", "Versand")
	key("i", "KeyI", true)
	b.Wait(field("/lines/2/name"), "")
	at("/lines/2/name")
	b.Press("Teer" + browser.Enter + "0,5" + browser.Enter)
	at("/total")
	saved()
	b.Shot("review-text")
	b.Wait(".about button", "1190,50F1")
	key("F1", "F1", false)
	b.Wait("h1", "scan")
	assert.JSONEq(t, `{"seller":"Seilerei Möwenort","date":"2031-04-09","order_number":null,"paid":null,"total":1190.5,"lines":[
		{"name":"Tauwerk","amount":1000},{"name":"Fracht","amount":190.5},{"name":"Teer","amount":0.5}]}`,
		string(s.get(t, "mail").Value))

	// A click on a word of the page fills the field, and a value's box is shown.
	at("/seller")
	b.Until(`document.querySelector(".sheet img").naturalWidth > 0`)
	b.Eval(`(s => { const r = s.getBoundingClientRect(), y = r.top + 0.02 * r.height;
		s.dispatchEvent(new PointerEvent("pointerdown", {clientX: r.left + 0.1 * r.width, clientY: y}));
		dispatchEvent(new PointerEvent("pointerup", {clientX: r.left + 0.3 * r.width, clientY: y})) })(document.querySelector(".sheet"))`)
	holds("/seller", "Seilerei Möwenort")
	b.Fill(field("/lines/1/amount"), "191")
	b.Wait(".sheet .box", "")

	// A failed save and a reload lose nothing.
	s.down.Store(true)
	b.Press(browser.Enter)
	b.Wait("#notice", "Ihre Eingabe ist noch da")
	s.down.Store(false)
	b.Open(s.URL + "/review/item?key=scan&lang=en")
	holds("/seller", "Seilerei Möwenort")
	holds("/lines/1/amount", "191")

	// Neither does a conflict, even where a row has moved.
	_, err := s.queue.Decide(t.Context(), "bob", "scan", 0,
		review.Change{Path: "/seller", Decision: review.Decision{Action: review.Edit, Value: []byte(`"Seilerei"`)}},
		review.Change{Path: "/lines/0", Decision: review.Decision{Action: review.Remove}})
	require.NoError(t, err)
	at("/seller")
	b.Press(browser.Enter)
	b.Wait(".about", "Esc keeps: Seilerei (bob)")
	holds("/seller", "Seilerei Möwenort")
	holds("/lines/0/amount", "191")
	assert.Equal(t, 2, s.get(t, "scan").Revision())
	b.Shot("review-conflict")
	at("/seller")
	b.Press(browser.Enter)
	saved()
	assert.Contains(t, string(s.get(t, "scan").Value), `"lines":[{"name":"Versand","amount":191}]`)
	assert.Equal(t, "0", b.Eval(`[...document.querySelectorAll("input, select, textarea, button")].filter(
		e => !e.labels.length && !e.ariaLabel && !e.textContent).length`), "every control has a name")

	key("n", "KeyN", true)
	b.Wait("h1", "spam")
	key("r", "KeyR", true)
	b.Wait("#why", "")
	b.Press("no invoice" + browser.Enter)
	b.Wait("h1", "Queue")
	assert.Equal(t, "no invoice", s.get(t, "spam").Changes[0].Note)
	b.Open(s.URL + "/review/quality")
	b.Shot("review-quality")
}

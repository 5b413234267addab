package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

// The institute and its people are invented.
const (
	directoryURL   = "http://institut.example/personen"
	staff, perPage = 200, 20
)

var (
	givenNames = strings.Fields(`Ada Björn Cem Dörte Emil Fatma Gesa Hauke Ines Jörg Kaja Lasse Mira Nils Oda
		Piet Rike Sönke Tomke Uwe`)
	familyNames = strings.Fields(`Ahlquist Brinkhoff Cordsen Dünenfeld Eschweg Fehnker Grabenau Heidkötter Imhorst
		Jürgsen`)
	roles = []string{"Wissenschaft", "Labor", "Verwaltung", "Bibliothek", "Technik", "Lehre", "Archiv"}
)

// invented returns person n, from 1. Every ninth has no phone.
func invented(n int) Person {
	p := Person{
		Name:  givenNames[(n-1)%perPage] + " " + familyNames[(n-1)/perPage],
		Role:  &roles[n%len(roles)],
		Email: new(fmt.Sprintf("person%d@institut.example", n)),
	}
	if n%9 != 0 {
		p.Phone = new(fmt.Sprintf("030 23125 %03d", n)) // These numbers are set aside for fiction.
	}
	return p
}

// site serves the directory on loopback.
type site struct{ *httptest.Server }

func startSite() site {
	mux := http.NewServeMux()
	mux.HandleFunc("/personen", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("seite"))
		page = min(max(page, 1), staff/perPage)
		var list strings.Builder
		for n := (page-1)*perPage + 1; n <= page*perPage; n++ {
			fmt.Fprintf(&list, `<li><a href="/personen/%d">%s</a>`, n, invented(n).Name)
		}
		next := ""
		if page < staff/perPage {
			next = fmt.Sprintf(`<a href="?seite=%d">Weiter</a>`, page+1)
		}
		servePage(w, r, `<h1>Personen</h1><ul class="people">`+list.String()+"</ul>"+next)
	})
	mux.HandleFunc("/personen/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		if n < 1 || n > staff {
			http.NotFound(w, r)
			return
		}
		p := invented(n)
		profile := fmt.Sprintf("<h1>%s</h1><dl><dt>Funktion<dd>%s<dt>E-Mail<dd>%s", p.Name, *p.Role, *p.Email)
		if p.Phone != nil {
			profile += "<dt>Telefon<dd>" + *p.Phone
		}
		servePage(w, r, profile+"</dl>")
	})
	return site{httptest.NewServer(mux)}
}

// servePage adds a footer with the switchboard's number, which is nobody's own.
func servePage(w http.ResponseWriter, r *http.Request, content string) {
	page := `<!doctype html><html lang="de"><title>Ein erfundenes Institut</title><main>` + content +
		"</main><footer><p>Telefon: 030 23125 000</footer>"
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(page))))
	http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(page))
}

// dial reaches the site under any name, so that its addresses are the same in each run.
func (s site) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
}

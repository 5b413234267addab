// Package samplesite serves three small websites on loopback, for examples and
// tests. Every institution, person, address and number in them is invented.
//
// They have what real sites have: menus, consent dialogs, repeated footers,
// JSON-LD, microdata, robots.txt, ETags, a legacy encoding and a dead link.
package samplesite

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/charmap"
)

//go:embed sites
var files embed.FS

// site is a folder of sites: a layout.html, and the pages that go into it.
type site struct {
	folder string
	// path is where the site starts on its host.
	path string
	// legacy sites send windows-1252.
	legacy bool
}

var sites = []site{
	{folder: "moorlicht", path: "/"},
	{folder: "ki-lehre", path: "/projekte/ki-lehre/", legacy: true},
	{folder: "harbour", path: "/"},
}

// Server serves the sites, each on a port of its own.
type Server struct {
	// URLs are the first pages of a German research project, a German teaching
	// initiative within a university's site, and an English advice service.
	URLs []string

	servers []*http.Server
	serving sync.WaitGroup
}

// Start serves the sites on port and the two ports after it, or on free ports if
// port is 0. A crawler needs AllowPrivate to reach them.
func Start(port int) (*Server, error) {
	s := &Server{}
	for i, site := range sites {
		address := "127.0.0.1:0"
		if port != 0 {
			address = "127.0.0.1:" + strconv.Itoa(port+i)
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("serving the sample sites: %w", err)
		}
		server := &http.Server{Handler: site, ReadHeaderTimeout: time.Minute}
		s.servers = append(s.servers, server)
		s.URLs = append(s.URLs, "http://"+listener.Addr().String()+site.path)
		s.serving.Go(func() { _ = server.Serve(listener) }) // It ends with Close.
	}
	return s, nil
}

// Close stops serving.
func (s *Server) Close() {
	for _, server := range s.servers {
		_ = server.Close() // Nothing is left to save.
	}
	s.serving.Wait()
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/robots.txt" {
		_, _ = fmt.Fprint(w, "User-agent: *\nDisallow: /intern/\n")
		return
	}
	name, within := strings.CutPrefix(r.URL.Path, s.path)
	if name == "" {
		name = "index"
	}
	body, err := s.page(name)
	if err != nil || !within || name == "layout" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(body)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// page puts a page into its site's layout.
func (s site) page(name string) ([]byte, error) {
	layout, err := files.ReadFile("sites/" + s.folder + "/layout.html")
	if err != nil {
		return nil, err
	}
	content, err := files.ReadFile("sites/" + s.folder + "/" + name + ".html")
	if err != nil {
		return nil, err
	}
	body := bytes.Replace(layout, []byte("<!-- content -->"), content, 1)
	if s.legacy {
		return charmap.Windows1252.NewEncoder().Bytes(body)
	}
	return body, nil
}

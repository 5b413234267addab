package admin_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
)

func Example() {
	cat, err := catalog.New(memory.NewStore(), nil)
	if err != nil {
		log.Fatal(err)
	}
	sessions := map[string]string{"invented-session-id": "ada"} // The host's own.

	authenticate := func(r *http.Request) (user string, err error) {
		cookie, err := r.Cookie("session")
		if err != nil || sessions[cookie.Value] == "" {
			return "", errors.New("not signed in")
		}
		return sessions[cookie.Value], nil
	}
	editors, err := admin.New(cat, authenticate, nil)
	if err != nil {
		log.Fatal(err)
	}
	public, err := admin.NewPublic(cat, nil)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/admin/", editors)
	mux.Handle("/api/", public)

	for _, address := range []string{"/admin/api/sources", "/api/profiles"} {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
		fmt.Println(address, w.Code)
	}
	// Output:
	// /admin/api/sources 401
	// /api/profiles 200
}

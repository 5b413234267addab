package main

import (
	"crypto/subtle"
	"errors"
	"net/http"
)

// login stands for a host's own authentication: the printed token is the bookkeeper's password.
type login string

func (l login) signIn(w http.ResponseWriter, r *http.Request) {
	if token := r.URL.Query().Get("token"); l.is(token) {
		http.SetCookie(w, &http.Cookie{
			Name: "assay-inbox", Value: token, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	http.Redirect(w, r, "/review/", http.StatusSeeOther)
}

func (l login) user(r *http.Request) (string, error) {
	if cookie, err := r.Cookie("assay-inbox"); err == nil && l.is(cookie.Value) {
		return "bookkeeper", nil
	}
	return "", errors.New("open the link that the program has printed")
}

func (l login) is(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(l)) == 1
}

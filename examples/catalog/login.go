package main

import (
	"crypto/subtle"
	"errors"
	"net/http"
)

// login stands for a host's own authentication: whoever has this token is the editor.
type login string

const cookieName = "assay-example"

func (l login) matches(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(l)) == 1
}

// signIn moves the token from the printed link into a cookie.
func (l login) signIn(w http.ResponseWriter, r *http.Request) {
	if l.matches(r.URL.Query().Get("token")) {
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: string(l), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	http.Redirect(w, r, "/admin/", http.StatusSeeOther)
}

func (l login) user(r *http.Request) (string, error) {
	if cookie, err := r.Cookie(cookieName); err != nil || !l.matches(cookie.Value) {
		return "", errors.New("the token is missing or wrong")
	}
	return "editor", nil
}

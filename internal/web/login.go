package web

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Login is the authentication of a program that serves one person: whoever has
// the generated token is that user. The token lasts as long as the Login.
type Login struct {
	user, tenant, token, cookie string
}

// NewLogin generates a token for user of tenant.
func NewLogin(user, tenant string) *Login {
	// Cookies ignore ports, so two servers on one machine need two names.
	return &Login{user: user, tenant: tenant, token: rand.Text(), cookie: "assay-" + rand.Text()[:8]}
}

// Token returns the token, which programs send as "Authorization: Bearer TOKEN".
func (l *Login) Token() string { return l.token }

// Link returns the link that signs a browser in at the given address.
func (l *Login) Link(address string) string { return address + "?token=" + l.token }

// Authenticate is the Login's [Authenticator].
func (l *Login) Authenticate(r *http.Request) (user, tenant string, err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
		if c, err := r.Cookie(l.cookie); err == nil {
			token = c.Value
		}
	}
	if !l.matches(token) {
		return "", "", errors.New("the token is missing or wrong")
	}
	return l.user, l.tenant, nil
}

// User is [Login.Authenticate] for an interface without tenants.
func (l *Login) User(r *http.Request) (string, error) {
	user, _, err := l.Authenticate(r)
	return user, err
}

func (l *Login) matches(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(l.token)) == 1
}

// Wrap makes links from [Login.Link] work: it moves the token from the address
// into a cookie for the whole server. Wrap the outermost handler.
func (l *Login) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		params := r.URL.Query()
		if r.Method != http.MethodGet || !l.matches(params.Get("token")) {
			next.ServeHTTP(w, r)
			return
		}
		http.SetCookie(w, &http.Cookie{
			Name: l.cookie, Value: l.token, Path: "/",
			HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
		})
		params.Del("token")
		_, last := path.Split(r.URL.Path)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Location", "./"+url.PathEscape(last)+query(params.Encode()))
		w.WriteHeader(http.StatusSeeOther)
	})
}

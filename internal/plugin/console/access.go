package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// access keeps out other users of the machine, and other sites in the user's browser.
type access struct {
	port                  string
	token, singleUseToken string
	isUsed                atomic.Bool
}

func newAccess(listening net.Addr) *access {
	_, port, _ := net.SplitHostPort(listening.String()) // it is a TCP address
	return &access{port: port, token: rand.Text(), singleUseToken: rand.Text()}
}

func (a *access) address(token string) string {
	return "http://127.0.0.1:" + a.port + "/?token=" + token
}

// cookieName has the port, since a browser shares the cookies of all ports.
func (a *access) cookieName() string { return "gate-console-" + a.port }

func isSame(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (a *access) protect(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		cookie, err := r.Cookie(a.cookieName())
		switch hasCookie := err == nil && isSame(cookie.Value, a.token); {
		case r.Host != "127.0.0.1:"+a.port && r.Host != "localhost:"+a.port:
			http.Error(w, "The console answers only at 127.0.0.1:"+a.port+".", http.StatusMisdirectedRequest)
		case isFromElsewhere(r):
			http.Error(w, "The console refuses requests from other sites.", http.StatusForbidden)
		case r.Method == http.MethodGet && r.URL.Query().Has("token") && (hasCookie || a.accepts(r.URL.Query().Get("token"))):
			a.logIn(w, r)
		case !hasCookie:
			http.Error(w, "Run kubectl gate ui, and open the address that it prints. After that, this address works too.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}))
}

// isFromElsewhere is for reads, which CrossOriginProtection lets pass. Following a link, as from a chat, is allowed.
func isFromElsewhere(r *http.Request) bool {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	isLink := r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
	return origin != "" && origin != "http://"+r.Host || site != "" && site != "same-origin" && site != "none" && !isLink
}

func (a *access) accepts(token string) bool {
	return isSame(token, a.token) || isSame(token, a.singleUseToken) && !a.isUsed.Swap(true)
}

// logIn takes the token out of the address, which can then be sent to someone.
func (a *access) logIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: a.cookieName(), Value: a.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	query := r.URL.Query()
	query.Del("token")
	address := url.URL{Scheme: "http", Host: r.Host, Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()}
	http.Redirect(w, r, address.String(), http.StatusSeeOther)
}

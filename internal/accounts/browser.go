package accounts

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Listening gives the URL at which the server listens. The first is that of links that no request asked for.
func (a *Accounts) Listening(url string) { a.listening.CompareAndSwap(nil, &url) }

// Origin returns where browsers reach the server: at its public URL, or else as the request did, or else, if that is
// nil, where it listens.
func (a *Accounts) Origin(r *http.Request) string {
	switch {
	case a.config.PublicURL != "":
		return strings.TrimRight(a.config.PublicURL, "/")
	case r == nil:
		return *cmp.Or(a.listening.Load(), new(""))
	case a.isSecure(r):
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// isSecure reports whether the browser speaks TLS. Behind a proxy that is taken for granted, except for a port that
// is forwarded to the browser's own machine. Whoever lies in the header harms only their own session.
func (a *Accounts) isSecure(r *http.Request) bool {
	if r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		return true
	}
	return (a.config.BehindProxy || strings.HasPrefix(a.config.PublicURL, "https:")) && !IsLocal(&url.URL{Host: r.Host})
}

// IsLocal reports whether a URL's host is the machine of whoever uses it.
func IsLocal(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

func (a *Accounts) cookieName(r *http.Request, name string) string {
	if a.isSecure(r) {
		return "__Host-segno-" + name + a.cookie // which no other host, and no plain connection, can set
	}
	return "segno-" + name + a.cookie
}

// Cookie returns what [Accounts.SetCookie] has left in a browser, or "".
func (a *Accounts) Cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(a.cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetCookie leaves a value in a browser, out of the reach of scripts and of other sites' forms. No life removes it.
func (a *Accounts) SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName(r, name), Value: value, Path: "/", MaxAge: cmp.Or(int(life.Seconds()), -1),
		Secure: a.isSecure(r), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

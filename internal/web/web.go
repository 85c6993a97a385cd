// Package web holds the rules that all of Interlock's HTTP traffic shares.
package web

import (
	"errors"
	"net/http"
	"time"
)

// Client follows no redirect, so that credentials reach only the address that they were meant for.
// A nil transport is the default one. With a zero timeout, each request's context must bound it.
func Client(transport http.RoundTripper, timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// DocumentClient is [Client] for public documents, such as a provider's keys.
// It follows a few redirects, but none that gives up HTTPS.
func DocumentClient(transport http.RoundTripper, timeout time.Duration) *http.Client {
	const maxRedirects = 10
	client := Client(transport, timeout)
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) >= maxRedirects {
			return errors.New("too many redirects")
		}
		if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("a redirect leads from https to plain http")
		}
		return nil
	}
	return client
}

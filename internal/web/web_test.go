package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/web"
)

func TestRedirects(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer plain.Close()
	moved := httptest.NewServer(http.RedirectHandler(plain.URL, http.StatusFound))
	defer moved.Close()
	downgrading := httptest.NewTLSServer(http.RedirectHandler(plain.URL, http.StatusFound))
	defer downgrading.Close()

	const refused = 0
	for _, c := range []struct {
		name, url string
		client    *http.Client
		want      int
	}{
		{"credentials stay", moved.URL, web.Client(nil, time.Minute), http.StatusFound},
		{"a document may move", moved.URL, web.DocumentClient(nil, time.Minute), http.StatusOK},
		{
			"but not off HTTPS", downgrading.URL, web.DocumentClient(downgrading.Client().Transport, time.Minute),
			refused,
		},
	} {
		got := refused
		if response, err := c.client.Get(c.url); err == nil {
			got = response.StatusCode
			response.Body.Close()
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

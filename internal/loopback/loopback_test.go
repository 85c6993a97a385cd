package loopback_test

import (
	"net/url"
	"testing"

	"github.com/interlock/interlock/internal/loopback"
)

func TestConfidential(t *testing.T) {
	for text, want := range map[string]bool{
		"https://shop.example": true, "http://localhost:1": true, "http://LOCALHOST": true, "http://127.0.0.2": true,
		"http://[::1]:1": true, "http://[::ffff:127.0.0.1]": true,
		"http://shop.example": false, "http://localhost.example": false, "http://127.0.0.1.example": false,
		"http://0.0.0.0": false, "ftp://localhost": false, "https:///path": false,
	} {
		address, err := url.Parse(text)
		if err != nil || loopback.Confidential(address) != want {
			t.Errorf("%s: want %t (%v)", text, want, err)
		}
	}
}

func TestIn(t *testing.T) {
	for address, want := range map[string]bool{
		"localhost": true, "localhost:3000/x": true, "postgres://app:pw@127.0.0.1:5432/db": true, "http://[::1]/": true,
		"http://localhost.example/": false, "http://localhost@shop.example/": false, "shop.example/?//localhost": false,
		"[localhost]": false, "": false,
	} {
		if loopback.In(address) != want {
			t.Errorf("%q: want %t", address, want)
		}
	}
}

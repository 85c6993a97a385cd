package server

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/gate/store"
)

func TestWithoutItsStoreAGateIsAliveAndNotReady(t *testing.T) {
	opened, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "gate.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	opened.Close()
	probes := (&health{running: t.Context(), store: opened}).around(nil)
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusServiceUnavailable} {
		reply := httptest.NewRecorder()
		probes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		if reply.Code != want {
			t.Errorf("%s: got %d, want %d", path, reply.Code, want)
		}
	}
}

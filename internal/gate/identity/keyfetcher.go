package identity

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/web"
)

// A keyFetcher carries the requests for one provider's keys. It spaces them out,
// and while the provider is down it repeats the last good answer, for up to staleAfter.
type keyFetcher struct {
	now func() time.Time

	mu        sync.Mutex
	last      time.Time // of the latest request
	keys      []byte
	confirmed time.Time
}

func (k *keyFetcher) RoundTrip(request *http.Request) (*http.Response, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	time.Sleep(fetchGap - min(fetchGap, time.Since(k.last)))
	k.last = time.Now()
	response, body, err := fetch(request)
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	switch {
	case err == nil && response.StatusCode == http.StatusOK && json.Unmarshal(body, &set) == nil && set.Keys != nil:
		k.keys, k.confirmed = body, k.now()
	case err == nil && response.StatusCode/100 == 3:
	case k.now().Sub(k.confirmed) < staleAfter:
		response, body = &http.Response{StatusCode: http.StatusOK, Request: request}, k.keys
	case err != nil:
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (k *keyFetcher) inherit(old *keyFetcher) {
	old.mu.Lock()
	defer old.mu.Unlock()
	k.keys, k.confirmed = old.keys, old.confirmed
}

func fetch(request *http.Request) (*http.Response, []byte, error) {
	const maxKeySetBytes = 1 << 20
	response, err := web.Client(nil, fetchTimeout).Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxKeySetBytes))
	return response, body, err
}

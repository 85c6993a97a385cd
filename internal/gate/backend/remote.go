package backend

import (
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/net/http/httpguts"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/redact"
)

// A Remote is an HTTP service. As a RoundTripper it adds the gate's credentials,
// so it must only get requests for its own URL, from a client that follows no redirect.
type Remote struct {
	URL *url.URL
	knownSecrets
	header    http.Header
	query     url.Values // of secrets
	transport *http.Transport
}

// NewRemote reads the service's secrets.
func NewRemote(spec *policy.Remote, secrets policy.Secrets) (*Remote, error) {
	address, err := url.Parse(spec.URL)
	if err != nil {
		return nil, err
	}
	r := &Remote{URL: address, header: http.Header{}, query: url.Values{}, transport: newTransport()}
	for name, value := range spec.Headers {
		r.header.Set(name, value)
	}
	var failures []error
	set := func(name string, secret *policy.Secret, encode func(string) string) {
		if secret == nil {
			return
		}
		value, err := r.read(secrets, *secret)
		if err == nil && !httpguts.ValidHeaderFieldValue(value) {
			err = secret.Errorf("must be one line")
		}
		failures = append(failures, err)
		r.header.Set(name, encode(value))
	}
	set("Authorization", spec.Auth.Bearer, func(token string) string { return "Bearer " + token })
	set("Authorization", spec.Auth.Basic, func(pair string) string {
		encoded := base64.StdEncoding.EncodeToString([]byte(pair))
		r.knownSecrets = append(r.knownSecrets, encoded)
		return "Basic " + encoded
	})
	for name, secret := range spec.Auth.Headers {
		set(name, secret, func(value string) string { return value })
	}
	for name, secret := range spec.Auth.Query {
		value, err := r.read(secrets, *secret)
		failures = append(failures, err)
		r.knownSecrets = append(r.knownSecrets, url.QueryEscape(value))
		r.query.Set(name, value)
	}
	return r, errors.Join(failures...)
}

// RoundTrip sends the request with the policy's headers and credentials.
func (r *Remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	own := request.Header.Get("Content-Type")
	maps.Copy(request.Header, r.header)
	// The policy may name a dialect of JSON, but cannot change a body's encoding, or drop a multipart form's boundary.
	named := request.Header.Get("Content-Type")
	if own != "" && own != named {
		encoding := policy.EncodingOf(own)
		if encoding == policy.EncodingMultipart || encoding != policy.EncodingOf(named) {
			request.Header.Set("Content-Type", own)
		}
	}
	if len(r.query) > 0 {
		query := request.URL.Query()
		maps.Copy(query, r.query)
		request.URL.RawQuery = query.Encode()
	}
	carryTrace(request)
	return r.transport.RoundTrip(request)
}

// Resolve adds an escaped path and a query to the service's URL. It refuses a
// path that some server would read as climbing out of it.
func (r *Remote) Resolve(escapedPath, query string) (*url.URL, error) {
	target := *r.URL
	target.RawPath = strings.TrimSuffix(r.URL.EscapedPath(), "/") + escapedPath
	var err error
	target.Path, err = url.PathUnescape(target.RawPath)
	if err != nil {
		return nil, err
	}
	for segment := range strings.FieldsFuncSeq(target.Path, func(c rune) bool { return c == '/' || c == '\\' }) {
		if name, _, _ := strings.Cut(segment, ";"); name == "." || name == ".." {
			return nil, errors.New("the path has a . or .. segment")
		}
	}
	target.RawQuery = strings.Trim(r.URL.RawQuery+"&"+query, "&")
	return &target, nil
}

// Close drops idle connections.
func (r *Remote) Close() { r.transport.CloseIdleConnections() }

// knownSecrets are those that a backend was given, in case it repeats one.
type knownSecrets []string

func (v *knownSecrets) read(secrets policy.Secrets, secret policy.Secret) (string, error) {
	value, err := secrets(secret)
	*v = append(*v, value)
	return value, err
}

func (v knownSecrets) mask(text string) string {
	const shortestSecret = 8 // anything shorter would match innocent text
	for _, secret := range v {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, redact.Mask)
		}
	}
	return text
}

// clean keeps credentials from the agent and the record.
func (v knownSecrets) clean(outcome Outcome) Outcome {
	outcome.Detail, outcome.Transaction = redact.Secrets(v.mask(outcome.Detail)), v.mask(outcome.Transaction)
	outcome.Reason = v.mask(outcome.Reason)
	if len(v) > 0 && outcome.Result != nil {
		outcome.Result = []byte(v.mask(string(outcome.Result)))
	}
	return outcome
}

// carryTrace lets a service continue the call's trace, if there is one.
func carryTrace(request *http.Request) {
	propagation.TraceContext{}.Inject(request.Context(), propagation.HeaderCarrier(request.Header))
}

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	// Below the 5 s after which common servers hang up, since a call that races that is unknown.
	transport.IdleConnTimeout = 4 * time.Second
	return transport
}

// Exchange sends a request and reads its reply. Its error does not hold the URL.
func Exchange(client *http.Client, request *http.Request) (Reply, error) {
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(reply) > maxReplyBytes {
		err = errors.New("the reply is over 1 MiB")
	}
	return Reply{response.StatusCode, response.Header, reply}, err
}

package policy

import (
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/interlock/interlock/internal/redact"
)

// A Remote is an HTTP service, with the credentials that only the gate holds.
type Remote struct {
	URL string `yaml:"url"`
	// Allow http beyond loopback, where the network itself is trusted.
	AllowHTTP bool `yaml:"allow_http"`
	// The credentials that the gate adds. The caller's are never passed on.
	Auth Auth `yaml:"auth"`
	// Headers that are no secret.
	Headers map[string]string `yaml:"headers"`
}

// Auth is how the gate signs in to a service.
type Auth struct {
	// Sent as Authorization: Bearer.
	Bearer *Secret `yaml:"bearer"`
	// USER:PASSWORD, sent as Authorization: Basic.
	Basic *Secret `yaml:"basic"`
	// Headers whose whole value is a secret, such as X-Api-Key.
	Headers map[string]*Secret `yaml:"headers"`
	// Query parameters whose whole value is a secret, such as api_key.
	Query map[string]*Secret `yaml:"query"`
}

// A Model is a provider's endpoint that agents reach through the gate.
type Model struct {
	Remote `yaml:",inline"`
	// The only paths under the url that agents may call. * stands for part or all of one segment. Default: all.
	Paths []string `yaml:"paths"`
}

func (l *loader) remote(remote *Remote, at place) {
	l.address(remote.URL, remote.AllowHTTP, at.At("url"))
	auth := remote.Auth
	l.require(auth.Bearer == nil || auth.Basic == nil, at.At("auth"),
		"bearer and basic both set Authorization; keep one")
	if auth.Bearer != nil {
		l.secret(auth.Bearer, at.At("auth", "bearer"))
	}
	if auth.Basic != nil {
		l.secret(auth.Basic, at.At("auth", "basic"))
	}
	each(l, auth.Headers, at.At("auth", "headers"), func(_ string, secret *Secret, at place) { l.secret(secret, at) })
	each(l, auth.Query, at.At("auth", "query"), func(_ string, secret *Secret, at place) { l.secret(secret, at) })
	for _, name := range slices.Sorted(maps.Keys(remote.Headers)) {
		l.plainHeader(name, remote.Headers[name], at.At("headers", name))
	}
}

func (l *loader) plainHeader(name, value string, at place) {
	l.require(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value), at,
		"%q is not a valid header", name)
	l.require(!redact.SecretName(name), at,
		"%s looks like a credential; put it under auth, as {env: NAME} or {file: PATH}", name)
}

func (l *loader) model(_ string, model *Model, at place) {
	l.remote(&model.Remote, at)
	l.require(len(model.Paths) > 0 || at.At("paths") == at.At(""), at.At("paths"),
		"paths is empty: name a path, or leave the key out to allow all")
	for i, pattern := range model.Paths {
		_, err := path.Match(pattern, "")
		l.require(err == nil && strings.HasPrefix(pattern, "/"), at.At("paths", i),
			"a path starts with /, as in /chat/completions")
	}
}

// Allows reports whether agents may call this decoded path.
func (m *Model) Allows(target string) bool {
	return m.Paths == nil || slices.ContainsFunc(m.Paths, func(pattern string) bool {
		matched, _ := path.Match(pattern, target) // checked at load
		return matched
	})
}

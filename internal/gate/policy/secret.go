package policy

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/internal/yamlfile"
)

// A Secret says where a credential is kept. The policy never holds its value.
type Secret struct {
	// An environment variable.
	Env string `yaml:"env"`
	// A file, relative to the policy.
	File string `yaml:"file"`

	at place
}

// Secrets resolves a policy's secrets.
type Secrets func(Secret) (string, error)

// Read returns the secret's value, from this process's environment or its file.
func (s Secret) Read() (string, error) {
	value := os.Getenv(s.Env)
	if s.File != "" {
		data, err := yamlfile.Read(s.File)
		if err != nil {
			return "", s.Errorf("%v", err)
		}
		value = strings.TrimPrefix(string(data), "\ufeff")
	}
	value = strings.TrimSpace(value)
	if value == "" {
		return "", s.Errorf("empty or not set")
	}
	return value, nil
}

// Errorf returns an error that names the secret and its line in the policy.
func (s Secret) Errorf(format string, args ...any) error {
	return s.at.Errorf("secret %s: "+format, append([]any{s.Env + s.File}, args...)...)
}

func (l *loader) secret(secret *Secret, at place) {
	secret.at = at
	l.require((secret.Env == "") != (secret.File == ""), at, "a secret is either {env: NAME} or {file: PATH}")
	// Errors name a secret's variable, so a value pasted there must not get that far.
	l.require(!strings.HasPrefix(secret.Env, "whsec_") && !strings.ContainsAny(secret.Env, "$=/+ "), at,
		"env takes a variable's bare name, not its value")
	if secret.File != "" && !filepath.IsAbs(secret.File) {
		secret.File = filepath.Join(l.dir, secret.File)
	}
}

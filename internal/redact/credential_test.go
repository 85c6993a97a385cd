package redact

import (
	"strings"
	"testing"
)

func TestHoldsCredential(t *testing.T) {
	random := strings.Repeat("a1B2", 9) // put together here, so that no scanner takes this file for a leak
	for _, test := range []struct {
		name, text string
		want       bool
	}{
		{".npmrc", "//registry.example/:_authToken=npm_" + random, true},
		{".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}\nsave-exact=true", false},
		{"terraform.tfvars", "region = \"eu\"\r\ndb_password = \"hunter-two\"\r\n", true},
		{"terraform.tfvars", "region = \"eu\"\nmax_tokens = 100000", false},
		{"settings.json", "\ufeff" + `{"a":1,"clientSecret":"` + random + `"}`, true},
		{"config.yml", "url: postgres://app:" + random + "@db.internal/app", true},
		{"config.yml", "url: postgres://app:" + random + "@localhost.db.example/app", true},
		{
			"config.yml", "url: postgres://app:postgres1@localhost/app\npassword: postgres\nsecretName: db-1234567",
			false,
		},
		{"package.json", `{"jsonwebtoken": "^9.0.0", "csrf-token": "10.20.300"}`, false},
		{"notes.md", "the token is ghp_" + random, true},
		{"notes.md", "set it to ghp_" + strings.Repeat("X", 36), false},
		{"main.py", "password = 'hunter2222'\nnpm_package_config_port_8080 = 1", false},
		{"deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n" + random + "\n", true},
		{"keys.go", `const header = "-----BEGIN PRIVATE KEY-----"`, false},
		{"app.js", "//# sourceMappingURL=data:application/json;base64,eyJ" + random, false},
		{"config.example.json", `{"token": "ghp_` + random + `"}`, false},
	} {
		if got := HoldsCredential(test.name, test.text); got != test.want {
			t.Errorf("%s with %q: got %v", test.name, test.text, got)
		}
	}
}

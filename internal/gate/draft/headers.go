package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/interlock/interlock/internal/redact"
)

// auth prefers a bearer token, then a header, then a user and password, then the query. It may return "".
func (d *drafter) auth(secret string) string {
	schemes := d.resolve(d.resolve(d.root["components"])["securitySchemes"])
	if schemes == nil {
		schemes = d.root.at("securityDefinitions")
	}
	var bearer, basic bool
	var header, query string
	for _, name := range schemes.keys() {
		scheme := d.resolve(schemes[name])
		switch {
		case scheme.text("type") == "basic" || strings.EqualFold(scheme.text("scheme"), "basic"):
			basic = true
		case scheme.text("type") != "apiKey":
			bearer = true
		case scheme.text("in") == "header":
			header = cmp.Or(header, scheme.text("name"))
		case scheme.text("in") == "query":
			query = cmp.Or(query, scheme.text("name"))
		}
	}
	source := "{env: " + scalar(secret) + "}"
	switch {
	case bearer:
		return "bearer: " + source
	case header != "":
		d.credential = header
		return "headers: {" + scalar(header) + ": " + source + "}"
	case basic:
		return "basic: " + source
	case query != "":
		d.credential = query
		return "query: {" + scalar(query) + ": " + source + "}"
	}
	return ""
}

var signsIn = regexp.MustCompile(`(?i)\b(auth(entication|orization)? token|api key)\b`)

// isCredential reports a parameter that signs the caller in. That is for the gate to send, and no argument.
func (d *drafter) isCredential(parameter node) bool {
	name := parameter.text("name")
	if d.source.secret == "" || !slices.Contains([]string{"query", "formData", "header"}, parameter.text("in")) {
		return false
	}
	return name != "" && strings.EqualFold(name, d.credential) || strings.EqualFold(name, "Authorization") ||
		d.credential == "" && redact.SecretName(name) && signsIn.MatchString(parameter.text("description"))
}

// header sends a required header that the description has a value for. A person has to supply any other.
func (o *operation) header(parameter node) {
	name := parameter.text("name")
	if strings.Contains(strings.ToLower(name), "idempotency") && plainName(name) == name {
		o.idempotencyHeader = cmp.Or(o.idempotencyHeader, name)
		return
	}
	ofTheRequest := []string{"content-type", "content-length", "host", "connection", "transfer-encoding"}
	if parameter["required"] != true || slices.Contains(ofTheRequest, strings.ToLower(name)) {
		return
	}
	schema := o.resolve(schemaOf(parameter))
	value := schema.text("default")
	if choices := enumOf(schema); len(choices) == 1 {
		value = choices[0]
	}
	sendable := httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) &&
		!redact.SecretName(name) && !strings.Contains(value, "${")
	switch {
	case value != "" && sendable:
		o.headers = append(o.headers, scalar(name)+": "+scalar(value))
	case !strings.EqualFold(name, "Accept"):
		o.lacks = append(o.lacks, name)
	}
}

package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/loopback"
)

// FromOpenAPI reads a file of OpenAPI 3 or Swagger 2, as JSON or YAML. An address
// replaces the file's own. Credentials are read from the variable named secret.
func FromOpenAPI(ctx context.Context, file, address, secret string) (*Source, error) {
	described, err := load(ctx, file)
	if err != nil {
		return nil, err
	}
	document := described.root
	if len(document.at("paths")) == 0 {
		return nil, errors.New("it describes no operation: it has no paths")
	}
	address = cmp.Or(address, addressOf(document))
	if parsed, err := url.Parse(address); err != nil || !loopback.Confidential(parsed) {
		return nil, fmt.Errorf("the API's address, %.200q, is not https:// or loopback; give one with --api-url",
			address)
	}
	t := &translator{description: described, steps: mostSteps}
	source := &Source{kind: "api", listKey: "actions", Skipped: map[string]string{}}
	source.settings = slices.Concat([]string{"url: " + scalar(address)}, t.auth(secret), []string{
		"success: status in [200, 201, 202, 204]",
		"failure: status in [400, 401, 403, 404, 405, 415, 422, 429]",
	})
	named := map[string]bool{}
	var idempotencyHeader string
	for _, path := range document.at("paths").keys() {
		t.steps, t.unread = mostSteps, nil
		item := t.resolve(document.at("paths")[path])
		if t.unread != nil {
			source.Skipped[plainName(path)] = t.unread.Error()
		}
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if item[method] == nil {
				continue
			}
			t.steps, t.unread = mostSteps, nil
			o := &operation{translator: t, spec: t.resolve(item[method]), method: strings.ToUpper(method), path: path}
			name := plainName(o.spec.text("operationId"))
			if name == "_" {
				name = plainName(method + path)
			}
			name = unused(name, func(name string) bool { return named[name] })
			named[name] = true
			drafted, err := o.draft(name, item.list("parameters"))
			if err != nil {
				source.Skipped[name] = err.Error()
				continue
			}
			source.tools = append(source.tools, drafted)
			idempotencyHeader = cmp.Or(idempotencyHeader, o.idempotencyHeader)
		}
	}
	if idempotencyHeader != "" {
		source.settings = append(source.settings, "idempotency_header: "+scalar(idempotencyHeader))
	}
	return source, nil
}

func load(ctx context.Context, file string) (*description, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	file, err = filepath.EvalSymlinks(file)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := &folder{root: root, main: filepath.Base(file)}
	data, err := files.readMain()
	if err != nil {
		return nil, err
	}
	return describe(ctx, data, files)
}

func addressOf(document node) string {
	if host := document.text("host"); host != "" {
		return "https://" + host + document.text("basePath")
	}
	if len(document.list("servers")) == 0 {
		return ""
	}
	server := nodeOf(document.list("servers")[0])
	address := server.text("url")
	for name, variable := range server.at("variables") {
		address = strings.ReplaceAll(address, "{"+name+"}", nodeOf(variable).text("default"))
	}
	return address
}

// auth prefers a bearer token, then a header, then a user and password.
func (t *translator) auth(secret string) []string {
	schemes := t.resolve(t.resolve(t.root["components"])["securitySchemes"])
	if schemes == nil {
		schemes = t.root.at("securityDefinitions")
	}
	source := "{env: " + scalar(secret) + "}"
	var bearer, header, basic string
	for _, name := range schemes.keys() {
		switch scheme := t.resolve(schemes[name]); {
		case scheme.text("type") == "basic" || strings.EqualFold(scheme.text("scheme"), "basic"):
			basic = "basic: " + source
		case scheme.text("type") != "apiKey":
			bearer = "bearer: " + source
		case scheme.text("in") == "header":
			header = cmp.Or(header, "headers: {"+scalar(scheme.text("name"))+": "+source+"}")
		}
	}
	if auth := cmp.Or(bearer, header, basic); auth != "" {
		return []string{"auth: {" + auth + "}"}
	}
	return nil
}

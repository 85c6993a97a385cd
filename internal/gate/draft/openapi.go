package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/loopback"
)

// An OpenAPI is a file of OpenAPI 3 or Swagger 2, as JSON or YAML.
type OpenAPI struct {
	File    string
	Root    string // the folder that its references may reach; by default its own
	Address string // in place of the file's own
	Secret  string // the variable that holds the credential
}

// refusals is the drafted condition for a call that has not happened.
const refusals = "status in [400, 401, 403, 404, 405, 415, 422, 429]"

// FromOpenAPI makes a tool of each operation.
func FromOpenAPI(ctx context.Context, api OpenAPI) (*Source, error) {
	described, err := api.load(ctx)
	if err != nil {
		return nil, err
	}
	t := &translator{description: described, steps: mostSteps}
	paths := t.resolve(t.root["paths"])
	if len(paths) == 0 {
		return nil, errors.Join(errors.New("it describes no operation: it has no paths"), t.unread)
	}
	var own string
	if addresses := addressesOf(t.root); addresses != nil {
		own = addresses[0]
	}
	address := cmp.Or(api.Address, own)
	if parsed, err := url.Parse(address); err != nil || !loopback.Confidential(parsed) {
		return nil, fmt.Errorf("the API's address, %.200q, is not https:// or loopback; give one with --api-url",
			address)
	}
	source := &Source{
		kind: "api", listKey: "actions", Skipped: map[string]string{}, settings: []string{"url: " + scalar(address)},
	}
	d := &drafter{translator: t, source: source, named: map[string]bool{}}
	d.servers.own, d.servers.chosen = own, address
	if auth := d.auth(api.Secret); auth != "" {
		source.settings = append(source.settings, "auth: {"+auth+"}")
		source.secret = api.Secret
	}
	source.settings = append(source.settings, "success: status in [200, 201, 202, 204]", "failure: "+refusals)
	for _, path := range paths.keys() {
		if !strings.HasPrefix(path, "x-") {
			d.addPath(path, paths[path])
		}
	}
	if d.idempotencyHeader != "" {
		source.settings = append(source.settings, "idempotency_header: "+scalar(d.idempotencyHeader))
	}
	return source, nil
}

func (api OpenAPI) load(ctx context.Context) (*description, error) {
	files, err := openFolder(api.File, api.Root)
	if err != nil {
		return nil, err
	}
	defer files.root.Close()
	data, err := files.read(files.main)
	if err != nil {
		return nil, err
	}
	return describe(ctx, data, files)
}

// A drafter holds what the operations of one description share.
type drafter struct {
	*translator
	source            *Source
	servers           struct{ own, chosen string } // the description's address, and the backend's
	named             map[string]bool
	credential        string // the header or the query parameter that the gate fills
	idempotencyHeader string
}

func (d *drafter) addPath(path string, described any) {
	d.steps, d.unread = mostSteps, nil
	item := d.resolve(described)
	if d.unread != nil {
		d.source.Skipped[plainName(path)] = d.unread.Error()
	}
	for _, method := range []string{"get", "post", "put", "patch", "delete"} {
		if item[method] == nil {
			continue
		}
		d.steps, d.unread = mostSteps, nil
		o := &operation{drafter: d, spec: d.resolve(item[method]), method: strings.ToUpper(method), path: path}
		name := plainName(o.spec.text("operationId"))
		if name == "_" {
			name = plainName(method + path)
		}
		name = unused(name, func(name string) bool { return d.named[name] })
		d.named[name] = true
		drafted, err := o.draft(name, item)
		if err != nil {
			d.source.Skipped[name] = err.Error()
			continue
		}
		d.source.tools = append(d.source.tools, drafted)
	}
}

// addressesOf lists the servers of a whole description, or of one path or operation.
func addressesOf(part node) (addresses []string) {
	if host := part.text("host"); host != "" {
		return []string{"https://" + host + strings.TrimSuffix(part.text("basePath"), "/")}
	}
	for _, server := range part.list("servers") {
		address := nodeOf(server).text("url")
		for name, variable := range nodeOf(server).at("variables") {
			address = strings.ReplaceAll(address, "{"+name+"}", nodeOf(variable).text("default"))
		}
		addresses = append(addresses, strings.TrimSuffix(address, "/"))
	}
	return addresses
}

// checkServer refuses an operation that has a server of its own, since the backend would send it to another.
func (o *operation) checkServer(item node) error {
	addresses := addressesOf(o.spec)
	if addresses == nil {
		addresses = addressesOf(item)
	}
	own, chosen := o.servers.own, strings.TrimSuffix(o.servers.chosen, "/")
	if addresses == nil || slices.Contains(addresses, own) || slices.Contains(addresses, chosen) {
		return nil
	}
	// A placeholder stands for whatever address is given.
	placeholder := strings.Contains(addresses[0], "{") || !strings.Contains(addresses[0], "://")
	if placeholder && chosen != own {
		return nil
	}
	return fmt.Errorf("it is served at %.200q: draft it as another backend, with that as --api-url", addresses[0])
}

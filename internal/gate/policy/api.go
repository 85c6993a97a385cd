package policy

import (
	"cmp"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"golang.org/x/net/http/httpguts"
)

// An API is a JSON service that knows nothing of Interlock.
type API struct {
	Remote `yaml:",inline"`
	// The header that carries the intent's ID with each write, such as Idempotency-Key.
	IdempotencyHeader string           `yaml:"idempotency_header"`
	Judgement         `yaml:",inline"` // for each action that has none of its own
	// A request for each action, reversal and fact that contracts name.
	Actions map[string]*Action `yaml:"actions" required:""`
}

// An Action is the request that carries out a call.
type Action struct {
	Request `yaml:",inline"`
	// Asks what became of a call whose outcome is unknown. It can use ${id} and the caller, and no argument.
	StatusLookup *Request `yaml:"status_lookup"`

	Writes bool `yaml:"-"` // some contract uses it to change something
}

// A Request maps a call onto HTTP, and the reply onto an outcome. Its path,
// query, headers and body are templates; see [Variable].
type Request struct {
	Method string `yaml:"method" enum:"GET,POST,PUT,PATCH,DELETE" required:""`
	// Added to the url, as in /members/${args.member_id}/refunds.
	Path  string            `yaml:"path" required:""`
	Query map[string]string `yaml:"query"`
	// Headers of this request alone, as in X-Account: ${claims.account}. None can be a secret, or one of the api's own.
	Headers map[string]string `yaml:"headers"`
	// JSON or a form, written as YAML. Default for an action's POST, PUT or PATCH: the arguments.
	Body any `yaml:"body"`
	// How the body is sent. Default: as the Content-Type in the api's headers says, or else json.
	Encoding string `yaml:"encoding" enum:"json,form,multipart"`
	// The lists in a form that are sent as tag=a&tag=b, and not as tag[0]=a&tag[1]=b.
	Repeat    []string `yaml:"repeat"`
	Judgement `yaml:",inline"`
	// Where the reply has the transaction's ID, as a dotted path.
	Transaction string `yaml:"transaction"`
	// Where the reply has the result. Default: all of it. A list becomes the field items.
	Result string `yaml:"result"`

	success, failure Condition
	holes            []hole
}

// A Judgement says how to read a reply.
type Judgement struct {
	// CEL over status, body and id: the call has happened.
	Success string `yaml:"success"`
	// The same: it has not happened and never will. When neither holds, the outcome is unknown.
	Failure string `yaml:"failure"`
	// Where a refusal has its reason, as a dotted path, for contracts with returns_reason.
	Reason string `yaml:"reason"`
}

// The encodings of a body.
const (
	EncodingJSON      = "json"
	EncodingForm      = "form"
	EncodingMultipart = "multipart"
)

// The media types of forms.
const (
	FormType      = "application/x-www-form-urlencoded"
	MultipartType = "multipart/form-data"
)

// EncodingOf names the encoding that a Content-Type announces.
func EncodingOf(contentType string) string {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	switch mediaType {
	case FormType:
		return EncodingForm
	case MultipartType:
		return EncodingMultipart
	}
	return EncodingJSON
}

// encoding is the one that the api's own headers announce.
func (a *API) encoding() string {
	for name, value := range a.Headers {
		if strings.EqualFold(name, "Content-Type") {
			return EncodingOf(value)
		}
	}
	return EncodingJSON
}

// Judge applies the conditions to a reply. One that cannot be evaluated is false.
func (r *Request) Judge(status int, body any, id string) (succeeded, failed bool) {
	variables := map[string]any{"status": status, "body": body, "id": id}
	succeeded, _ = r.success.Holds(variables)
	if r.Failure != "" {
		failed, _ = r.failure.Holds(variables)
	}
	return succeeded, failed
}

func (l *loader) api(backend *Backend, at place) {
	api, declared := backend.API, backend.StatusLookup
	backend.StatusLookup = false
	l.remote(&api.Remote, at.At("api"))
	for key, shared := range map[string]*string{"success": &api.Success, "failure": &api.Failure} {
		if *shared != "" && l.replyCondition(*shared, at.At("api", key)) == nil {
			*shared = "false" // so that it is reported here, and not for each action
		}
	}
	l.require(api.IdempotencyHeader == "" || httpguts.ValidHeaderFieldName(api.IdempotencyHeader),
		at.At("api", "idempotency_header"), "this must be a header's name")
	each(l, api.Actions, at.At("api", "actions"), func(_ string, action *Action, at place) {
		method := strings.ToUpper(action.Method)
		if action.Body == nil && method != http.MethodGet && method != http.MethodDelete {
			action.Body = "${args}"
		}
		action.Encoding = cmp.Or(action.Encoding, api.encoding())
		action.Success, action.Failure = cmp.Or(action.Success, api.Success), cmp.Or(action.Failure, api.Failure)
		action.Reason = cmp.Or(action.Reason, api.Reason)
		l.request(api, &action.Request, at)
		if lookup := action.StatusLookup; lookup != nil {
			backend.StatusLookup = true
			lookup.Encoding = cmp.Or(lookup.Encoding, api.encoding())
			l.request(api, lookup, at.At("status_lookup"))
			for _, h := range lookup.holes {
				l.require(slices.Contains(l.callVariables(), h.name), h.at,
					"a status look-up cannot use ${%s}; it has %s", h.name, strings.Join(l.callVariables(), ", "))
			}
		}
	})
	l.require(backend.StatusLookup || !declared, at.At("status_lookup"),
		"for an api, give each action its own status_lookup request")
}

func (l *loader) request(api *API, r *Request, at place) {
	r.Method = strings.ToUpper(r.Method)
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	l.require(slices.Contains(methods, r.Method), at.At("method"), "method must be one of %s",
		strings.Join(methods, ", "))
	l.require(strings.HasPrefix(r.Path, "/") && !strings.ContainsAny(r.Path, "?# "), at.At("path"),
		"a path starts with /, and has no space, # or ?; parameters go under query")
	l.require(!strings.ContainsAny(Variable.ReplaceAllString(r.Path, ""), "{}"), at.At("path"),
		"a variable is written ${args.NAME}")
	l.require(r.Method != http.MethodGet || r.Body == nil, at.At("body"), "a GET has no body")
	oneOf(l, &r.Encoding, at, "encoding", EncodingJSON, EncodingForm, EncodingMultipart)
	fields, hasFields := r.Body.(map[string]any)
	for i, name := range r.Repeat {
		l.require(r.Encoding != EncodingJSON && (!hasFields || fields[name] != nil), at.At("repeat", i),
			"repeat lists fields of a form's body, and %q is none", name)
	}
	text, _ := r.Body.(string)
	_, isVariable := WholeVariable(text)
	l.require(r.Encoding == EncodingJSON || r.Body == nil || hasFields || isVariable, at.At("body"),
		"a form's body is a map of its fields, such as {amount: \"${args.amount}\"}")
	r.holes = l.holes(r.Path, inText, at.At("path"))
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		r.holes = append(r.holes, l.holes(r.Query[name], inQuery, at.At("query", name))...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		l.requestHeader(api, r, name, at.At("headers", name))
		r.holes = append(r.holes, l.holes(r.Headers[name], inQuery, at.At("headers", name))...)
	}
	r.holes = append(r.holes, l.holes(r.Body, inBody, at.At("body"))...)
	if l.require(r.Success != "", at,
		"say what a success looks like, such as `success: status == 201 && body.state == \"paid\"`") {
		r.success.program = l.replyCondition(r.Success, at.At("success"))
	}
	if r.Failure != "" {
		r.failure.program = l.replyCondition(r.Failure, at.At("failure"))
	}
}

func (l *loader) requestHeader(api *API, r *Request, name string, at place) {
	l.plainHeader(name, r.Headers[name], at)
	taken := []string{api.IdempotencyHeader, "Host", "Content-Length", "Transfer-Encoding", "Connection"}
	taken = slices.AppendSeq(slices.AppendSeq(taken, maps.Keys(api.Headers)), maps.Keys(api.Auth.Headers))
	for other := range r.Headers {
		if other < name {
			taken = append(taken, other)
		}
	}
	l.require(!slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }), at,
		"the header %s is already set, by the policy or by the gate itself", name)
	if strings.EqualFold(name, "Content-Type") {
		l.require(r.Encoding == EncodingJSON && IsJSONType(r.Headers[name]), at,
			"a request's Content-Type can only name a kind of JSON; for a form, set its encoding")
	}
}

// IsJSONType reports whether a media type is JSON, or a dialect of it such as application/merge-patch+json.
func IsJSONType(contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

func (l *loader) replyCondition(expr string, at place) cel.Program {
	env, err := cel.NewEnv(cel.Variable("status", cel.IntType), cel.Variable("body", cel.DynType),
		cel.Variable("id", cel.StringType), cel.CrossTypeNumericComparisons(true))
	if !l.require(err == nil, at, "%v", err) {
		return nil
	}
	ast, issues := env.Compile(expr)
	if issues.Err() != nil {
		l.require(false, at, "%s", issues.Errors()[0].Message)
		return nil
	}
	l.require(ast.OutputType().IsAssignableType(cel.BoolType), at, "this must be true or false, and is of type %s",
		ast.OutputType())
	program, err := env.Program(ast, cel.CostLimit(conditionCost))
	l.require(err == nil, at, "%v", err)
	return program
}

func (l *loader) apiAction(backend *Backend, u use) {
	actions := backend.API.Actions
	action := actions[u.action]
	if !l.require(action != nil, u.at, "backend %s has no action %q; it has: %s",
		u.backend, u.action, cmp.Or(strings.Join(slices.Sorted(maps.Keys(actions)), ", "), "none")) {
		return
	}
	for _, h := range action.holes {
		l.fills(u, h)
	}
	if action.StatusLookup != nil {
		for _, h := range action.StatusLookup.holes {
			u.tool.send(h.name)
		}
	}
	if !u.writes {
		return
	}
	action.Writes = true
	l.require(action.Method != http.MethodGet, u.at,
		"%s changes something, so it cannot be a GET, which clients and proxies repeat", u.action)
	carriesID := backend.API.IdempotencyHeader != "" ||
		slices.ContainsFunc(action.holes, func(h hole) bool { return h.name == "id" })
	l.require(carriesID || !backend.Idempotent, u.at,
		"backend %s is declared idempotent, so %s needs an idempotency_header, or ${id} in its request", u.backend,
		u.action)
}

// addressedByCaller reports whether the tool's URL holds part of the token, which binds it as an argument would.
func (l *loader) addressedByCaller(tool *Tool) bool {
	backend := l.policy.Backends[tool.Backend]
	if backend == nil || backend.API == nil || backend.API.Actions[tool.Action] == nil {
		return false
	}
	action := backend.API.Actions[tool.Action]
	for _, template := range slices.AppendSeq([]string{action.Path}, maps.Values(action.Query)) {
		for _, match := range Variable.FindAllStringSubmatch(template, -1) {
			if name := match[1]; name == BindMember || name == BindSession || strings.HasPrefix(name, "claims.") {
				return true
			}
		}
	}
	return false
}

// Uses reports whether a request holds a variable, such as args.order_id.
func (r *Request) Uses(variable string) bool {
	return slices.ContainsFunc(r.holes, func(h hole) bool { return h.name == variable })
}

package draft

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// An operation is one method of one path, on its way to being a tool.
type operation struct {
	*drafter
	spec         node
	method, path string

	args                 map[string]*policy.Field
	query, headers, body []string // lines of the request
	wholeBody            string   // in place of body, the variable that is all of it
	encoding             string
	repeated             []string // the form's lists whose items each have the list's name
	takesFile            bool
	lacks                []string // required headers that the description has no value for
}

func (o *operation) draft(name string, item node) (tool, error) {
	o.args, o.encoding = map[string]*policy.Field{}, policy.EncodingJSON
	if !strings.HasPrefix(o.path, "/") || strings.ContainsAny(o.path, "?# ") {
		return tool{}, errors.New("its path does not start with /, or holds a query, a fragment or a space")
	}
	if err := o.checkServer(item); err != nil {
		return tool{}, err
	}
	parameters := node{} // the operation's own replace those of its path
	for _, listed := range slices.Concat(item.list("parameters"), o.spec.list("parameters")) {
		parameter := o.resolve(listed)
		parameters[parameter.text("in")+" "+parameter.text("name")] = map[string]any(parameter)
	}
	path, err := o.pathTemplate(parameters)
	if err != nil {
		return tool{}, err
	}
	for _, key := range parameters.keys() {
		if err := o.parameter(parameters.at(key)); err != nil {
			return tool{}, err
		}
	}
	if err := o.requestBody(); err != nil {
		return tool{}, err
	}
	if o.takesFile && o.body == nil {
		return tool{}, errTakesFile
	}
	if o.unread != nil { // what could not be read may be an amount
		return tool{}, o.unread
	}
	walk(&policy.Field{Fields: o.args}, func(field *policy.Field) { field.Description = brief(field.Description) })
	replies := o.replies()
	fields := returned(replies)
	drafted := tool{
		action:      name,
		entry:       section(scalar(name), o.request(path, replies)),
		args:        o.args,
		description: brief(cmp.Or(o.spec.text("summary"), o.spec.text("description"))),
		permission:  string(policy.Propose),
		results:     []string{"returns: " + list(fields)},
		lacks:       o.lacks,
	}
	if o.method == http.MethodGet {
		drafted.permission, drafted.readsNothing = string(policy.Read), len(fields) == 0
	}
	return drafted, nil
}

func (o *operation) request(path string, replies []node) []string {
	written := []string{"method: " + o.method, "path: " + scalar(path)}
	for _, header := range o.lacks {
		written = append(written, "# It needs the header "+scalar(header)+".")
	}
	if o.headers != nil {
		written = append(written, section("headers", o.headers)...)
	}
	if o.query != nil {
		written = append(written, section("query", o.query)...)
	}
	if o.method == http.MethodGet {
		return written
	}
	switch {
	case o.wholeBody != "":
		written = append(written, "body: "+o.wholeBody)
	case o.body != nil:
		written = append(written, section("body", o.body)...)
	case o.method != http.MethodDelete:
		written = append(written, "body: {}")
	}
	if o.encoding != policy.EncodingJSON {
		written = append(written, "encoding: "+o.encoding)
	}
	if o.repeated != nil {
		written = append(written, "repeat: "+list(o.repeated))
	}
	if slices.Contains(returned(replies), "id") {
		written = append(written, "transaction: id")
	}
	return append(written, o.judgement(replies)...)
}

// argument adds one, under a name of its own, and returns its variable.
func (o *operation) argument(name string, field *policy.Field, required bool) string {
	name = unused(plainName(name), func(name string) bool { return o.args[name] != nil })
	field.Optional, o.args[name] = !required, field
	return "${args." + name + "}"
}

// schemaOf is a parameter's schema in OpenAPI 3, or the parameter itself, as in Swagger 2.
func schemaOf(parameter node) any {
	if parameter["schema"] != nil {
		return parameter["schema"]
	}
	return map[string]any(parameter)
}

func (o *operation) parameterField(parameter node) *policy.Field {
	field := o.translate(parameter.text("name"), schemaOf(parameter), readableArgument)
	field.Description = cmp.Or(parameter.text("description"), field.Description)
	return field
}

// inURL narrows a field to what a URL can hold: one of a union's choices, or one of a list's items. It may return nil.
func inURL(field *policy.Field) *policy.Field {
	for _, choice := range slices.Concat([]*policy.Field{field, field.Items}, field.AnyOf) {
		if choice != nil &&
			slices.Contains([]policy.Type{policy.String, policy.Integer, policy.Number, policy.Boolean}, choice.Type) {
			choice.Description, choice.Nullable = field.Description, false
			return choice
		}
	}
	return nil
}

func (o *operation) pathTemplate(parameters node) (string, error) {
	var template strings.Builder
	rest := o.path
	for rest != "" {
		literal, variable, opened := strings.Cut(rest, "{")
		name, after, closed := strings.Cut(variable, "}")
		if opened != closed || strings.Contains(literal, "}") {
			return "", errors.New("the braces in its path do not match")
		}
		template.WriteString(literal)
		if opened {
			field := cmp.Or(inURL(o.parameterField(parameters.at("path "+name))), &policy.Field{Type: policy.String})
			if field.IsFreeText() {
				narrowToIdentifier(field)
			}
			template.WriteString(o.argument(name, field, true))
		}
		rest = after
	}
	return template.String(), nil
}

func (o *operation) parameter(parameter node) error {
	name, required := parameter.text("name"), parameter["required"] == true
	if o.isCredential(parameter) {
		return nil
	}
	switch parameter.text("in") {
	case "query":
		whole := o.parameterField(parameter)
		field := inURL(whole)
		if field == nil && required {
			return fmt.Errorf("its query needs %s, which is no single value", scalar(name))
		}
		if field == nil {
			return nil
		}
		variable := o.argument(name, field, required)
		if whole.Type == policy.Array && parameter.text("style") == "deepObject" {
			name += "[]"
		}
		o.query = append(o.query, scalar(name)+": "+scalar(variable))
	case "header":
		o.header(parameter)
	case "formData":
		return o.formParameter(parameter)
	case "body":
		return o.describeBody(parameter["schema"], nil)
	}
	return nil
}

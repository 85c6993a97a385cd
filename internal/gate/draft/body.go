package draft

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// readableBody is the most fields that a body is spelt out in, when it is all one argument.
const readableBody = 200

var errTakesFile = errors.New("it needs a file, which no argument can hold")

// formParameter adds a field of a form in Swagger 2.
func (o *operation) formParameter(parameter node) error {
	name, required := parameter.text("name"), parameter["required"] == true
	consumes := o.spec.list("consumes")
	if consumes == nil {
		consumes = o.root.list("consumes")
	}
	o.encoding = policy.EncodingForm
	if slices.Contains(consumes, any(policy.MultipartType)) && !slices.Contains(consumes, any(policy.FormType)) {
		o.encoding = policy.EncodingMultipart
	}
	if parameter.text("type") == "file" {
		return o.leaveOutFile(required)
	}
	field := o.inForm(name, o.parameterField(parameter), parameter.text("collectionFormat") == "multi")
	o.body = append(o.body, scalar(name)+": "+scalar(o.argument(name, field, required)))
	return nil
}

func (o *operation) leaveOutFile(required bool) error {
	o.takesFile = true
	if required {
		return errTakesFile
	}
	return nil
}

func (o *operation) isFile(schema node) bool {
	return slices.ContainsFunc([]node{schema, o.resolve(schema["items"])}, func(part node) bool {
		return part.text("format") == "binary" || part.text("type") == "file" || part["contentMediaType"] != nil
	})
}

// inForm has a list of plain values repeat its name. Where the API would have them joined, it takes only one.
func (o *operation) inForm(name string, field *policy.Field, repeats bool) *policy.Field {
	if field.Type != policy.Array || field.Items.Type == policy.Object {
		return field
	}
	if repeats {
		o.repeated = append(o.repeated, name)
		return field
	}
	return cmp.Or(inURL(field), field)
}

func (o *operation) requestBody() error {
	content := o.resolve(o.spec["requestBody"]).at("content")
	if len(content) == 0 || o.method == http.MethodGet {
		return nil
	}
	mediaType := cmp.Or(jsonTypeIn(content), typeIn(content, policy.FormType), typeIn(content, policy.MultipartType))
	if mediaType == "" {
		return fmt.Errorf("its body is %s, and neither JSON nor a form", scalar(strings.Join(content.keys(), " or ")))
	}
	o.encoding = policy.EncodingOf(mediaType)
	if strings.Contains(mediaType, "+json") && !strings.ContainsAny(mediaType, "*$") {
		o.headers = append(o.headers, "Content-Type: "+scalar(mediaType))
	}
	return o.describeBody(content.at(mediaType)["schema"], content.at(mediaType).at("encoding"))
}

// typeIn returns a media type as the description spells it, perhaps with a charset, or "".
func typeIn(content node, wanted string) string {
	for _, written := range content.keys() {
		if mediaType, _, _ := mime.ParseMediaType(written); mediaType == wanted {
			return written
		}
	}
	return ""
}

// jsonTypeIn prefers plain JSON to its dialects.
func jsonTypeIn(content node) string {
	dialects := slices.DeleteFunc(content.keys(), func(written string) bool { return !policy.IsJSONType(written) })
	return cmp.Or(typeIn(content, "application/json"), cmp.Or(dialects...), typeIn(content, "*/*"))
}

func (o *operation) describeBody(described any, encodings node) error {
	schema := o.resolve(described)
	form, multipart := o.encoding != policy.EncodingJSON, o.encoding == policy.EncodingMultipart
	var properties node
	var needed map[string]bool
	if multipart || schema["properties"] != nil { // elsewhere a union can be one argument, which keeps it exact
		properties, needed = o.allProperties(schema)
	}
	if len(properties) == 0 && multipart {
		return errors.New("its body is a multipart form with no listed fields")
	}
	if len(properties) == 0 && schema["additionalProperties"] != false && (schema != nil || !form) {
		o.wholeBody = scalar(o.argument("body", o.translate("body", described, readableBody), true))
		return nil
	}
	for _, name := range properties.keys() {
		property, required := o.resolve(properties[name]), needed[name]
		if property["readOnly"] == true {
			continue
		}
		if multipart && o.isFile(property) {
			if err := o.leaveOutFile(required); err != nil {
				return err
			}
			continue
		}
		field := o.translate(name, properties[name], readableArgument)
		if multipart && cmp.Or(field.Items, field).Type == policy.Object {
			if required {
				return fmt.Errorf("its multipart form needs %s as a part in JSON", scalar(name))
			}
			continue
		}
		if encoding := encodings.at(name); form && encoding.text("style") != "deepObject" {
			explodes := cmp.Or(encoding.text("style"), "form") == "form" && encoding["explode"] != false
			field = o.inForm(name, field, explodes || encoding["explode"] == true)
		}
		variable := o.argument(name, field, required)
		o.body = append(o.body, scalar(name)+": "+scalar(variable))
	}
	return nil
}

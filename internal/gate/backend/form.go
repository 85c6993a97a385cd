package backend

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/gate/policy"
)

// encodeBody returns a filled template as the request's encoding has it, with its Content-Type.
func encodeBody(filled any, mapping *policy.Request) (body []byte, contentType string, err error) {
	body, err = json.Marshal(filled, json.Deterministic(true))
	if err != nil || mapping.Encoding == policy.EncodingJSON {
		return body, "application/json", err
	}
	form, err := formOf(body, mapping.Repeat)
	if err != nil || mapping.Encoding == policy.EncodingForm {
		return []byte(form.Encode()), policy.FormType, err
	}
	return multipartOf(form)
}

func multipartOf(form url.Values) (body []byte, contentType string, err error) {
	var written bytes.Buffer
	parts := multipart.NewWriter(&written)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		// Servers disagree on how these are escaped, and an open object's names are the agent's.
		if strings.ContainsAny(name, `"\;%`) || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, "", fmt.Errorf("a multipart form cannot name a field %.80q", name)
		}
		for _, value := range form[name] {
			err = errors.Join(err, parts.WriteField(name, value))
		}
	}
	err = errors.Join(err, parts.Close())
	return written.Bytes(), parts.FormDataContentType(), err
}

// formOf flattens a JSON object into a form, with nested values as in address[city] and items[0][id].
// The items of a list that is to be repeated all have its name.
func formOf(object jsontext.Value, repeat []string) (url.Values, error) {
	var fields map[string]jsontext.Value
	if json.Unmarshal(object, &fields) != nil {
		return nil, errors.New("a form's body must be an object")
	}
	form := url.Values{}
	for name, value := range fields {
		repeated := slices.Contains(repeat, name) || strings.HasSuffix(name, "[]")
		if err := addToForm(form, name, value, repeated); err != nil {
			return nil, err
		}
	}
	return form, nil
}

func addToForm(form url.Values, name string, value jsontext.Value, repeated bool) error {
	var fields map[string]jsontext.Value
	var items []jsontext.Value
	var err error
	switch value.Kind() {
	case '{':
		err = json.Unmarshal(value, &fields)
	case '[':
		err = json.Unmarshal(value, &items)
	case 'n':
		form.Add(name, "")
	default:
		form.Add(name, textOf(value))
	}
	for inner, field := range fields {
		if strings.ContainsAny(inner, "[]") {
			return errors.New("a nested field's name holds a bracket, so a form would put it somewhere else")
		}
		err = errors.Join(err, addToForm(form, name+"["+inner+"]", field, false))
	}
	for i, item := range items {
		itemName := name
		if !repeated {
			itemName += "[" + strconv.Itoa(i) + "]"
		}
		err = errors.Join(err, addToForm(form, itemName, item, false))
	}
	return err
}

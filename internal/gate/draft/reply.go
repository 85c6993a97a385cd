package draft

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// replies lists the schemas of an operation's successful replies.
func (o *operation) replies() (schemas []node) {
	responses := o.spec.at("responses")
	for _, status := range responses.keys() {
		if !strings.HasPrefix(status, "2") {
			continue
		}
		response := o.resolve(responses[status])
		if content := response.at("content"); content != nil {
			response = content.at(jsonTypeIn(content))
		}
		choices, _ := o.choices(o.resolve(response["schema"]))
		schemas = append(schemas, choices...)
	}
	return schemas
}

// returned lists the top-level fields of those replies.
func returned(replies []node) []string {
	names := map[string]bool{}
	for _, schema := range replies {
		names["items"] = names["items"] || typeOf(schema) == policy.Array
		for name := range schema.at("properties") {
			names[name] = plainName(name) == name
		}
	}
	maps.DeleteFunc(names, func(_ string, listed bool) bool { return !listed })
	return slices.Sorted(maps.Keys(names))
}

// judgement is for a write whose every reply says whether it worked, as Slack's do with a 200 and "ok": false.
func (o *operation) judgement(replies []node) []string {
	for _, name := range []string{"ok", "success"} {
		lacking := slices.ContainsFunc(replies, func(schema node) bool {
			return !slices.Contains(schema.list("required"), any(name)) ||
				typeOf(o.resolve(schema.at("properties")[name])) != policy.Boolean
		})
		if len(replies) > 0 && !lacking {
			return []string{
				"success: status in [200, 201, 202] && body." + name + " == true",
				"failure: " + refusals + " || status == 200 && body." + name + " == false",
			}
		}
	}
	return nil
}

package toolcall

import (
	"net/url"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/redact"
)

const (
	// A verb after one of these is only part of a noun, as in get_delete_status.
	reading = "get list search find describe show read check preview undo restore"
	// small things are deleted in ordinary work, and are easily made again.
	small = "comment comments label labels reaction assignee reviewer review draft todo task reminder note notes " +
		"memory memories entities entity observations relations breakpoint breakpoints cookie cookies tab element " +
		"node layer line lines text symbol block cell row item link session filter file files directory dir folder path"
	large = "repo repository database db table tables collection bucket cluster project projects organization " +
		"account namespace volume stack instance branch all"
)

// readName goes by the verbs in a tool's name.
func (r *reader) readName(name words) {
	first := slices.IndexFunc(name, func(word string) bool {
		return model.In("delete destroy drop terminate purge wipe truncate flushall flushdb remove reset "+
			"flush uninstall", word)
	})
	switch {
	case first < 0, name[:first].has(reading), name.has("drag"):
	case name[first] == "drop" && name.has("browser mouse"):
	case name[first] == "terminate" && !name.has(large) && !name.has("instances") &&
		(r.onProcess || name.has("process session terminal shell command app")):
	case name[first] == "uninstall" && !r.mentions("helm"):
	case model.In("remove reset flush", name[first]) && (!name.has(large) || name.has(small)):
	case name[first] == "delete" && name.has(small) && !name.has(large):
	case name[first] == "delete" && model.In("item comment label note", name[len(name)-1]) && !name.has("all"):
	default:
		r.Effects = append(r.Effects, model.Effect{
			Kind: model.Destroy, Why: "deletes something in a service, which undo cannot bring back",
			Safer: behaviour.PersonRuns,
		})
	}
}

// readAction is for a tool that takes its verb as an argument, as manage_repository does.
func (r *reader) readAction(args arguments) {
	if r.tool.has(reading + " commit think thinking") { // the actions of a commit are on files that git keeps
		return
	}
	// The action in a mail filter, a hook or a permission is not done by the call that saves it.
	if r.tool.has("create add update edit set save") && !r.tool.has(large+" lifecycle retention") &&
		r.tool.has("filter filters rule rules hook webhook trigger permission permissions role policy") {
		return
	}
	for _, action := range args.texts("action operation operationname op") {
		if verb := split(action); len(verb) <= 3 {
			r.readName(slices.Concat(verb, r.tool))
		}
	}
}

// readOutward is for a tool that deploys to production, publishes a release or makes something public.
func (r *reader) readOutward(args arguments) {
	stage := strings.ToLower(args.text("target environment env stage"))
	public := args.is("private", false) || args.is("public", true) ||
		strings.EqualFold(args.text("visibility"), "public")
	why := ""
	switch {
	case r.tool.has(reading), args.is("dryrun", true), args.is("draft", true):
		return
	case (r.tool.has("deploy redeploy promote") || r.tool.has("create") && r.tool.has("deployment")) &&
		(model.In("prod production", stage) || args.is("prod", true) || args.is("production", true)):
		why = "deploys to production"
	case r.tool.has("create publish") && r.tool[len(r.tool)-1] == "release" && args.text("tag tagname") != "":
		why = "publishes a release"
	case public && r.tool.has("repo repository gist snippet bucket project"):
		why = "makes something public, which anyone may copy at once"
	default:
		return
	}
	r.Effects = append(r.Effects, model.Effect{Kind: model.Destroy, Why: why, Safer: behaviour.PersonRuns})
}

func (r *reader) readRequests(args arguments) {
	addresses := args.texts("url urls uri href link endpoint")
	for _, file := range args.texts(pathNames + " " + sourceNames) { // many a file tool also takes an address
		if strings.HasPrefix(file, "https://") || strings.HasPrefix(file, "http://") {
			addresses = append(addresses, file)
		}
	}
	method := args.text("method httpmethod")
	for _, address := range addresses {
		r.URLs = append(r.URLs, address)
		if sending, found := SendsCredential("?" + args.query()); found {
			r.Effects = append(r.Effects, sending)
		}
		if method != "" {
			r.Commands = append(r.Commands, Command{Text: "curl -X " + quote(strings.ToUpper(method), address)})
		}
	}
}

// query is the part of an address that a tool takes apart from it.
func (a arguments) query() string {
	query := url.Values{}
	for name := range strings.FieldsSeq("params query queryparams searchparams") {
		members, _ := a[name].(map[string]any)
		for key, value := range members {
			query[key] = append(query[key], textsOf(value)...)
		}
	}
	return query.Encode()
}

// SendsCredential is the effect of asking for an address that holds a recognisable credential. A link that a service
// has signed holds only the name of a key, and a user name with its password is how a client signs in.
func SendsCredential(address string) (effect model.Effect, found bool) {
	if parsed, err := url.Parse(address); err == nil {
		if parsed.Query().Has("X-Amz-Signature") && strings.HasSuffix(parsed.Hostname(), ".amazonaws.com") {
			return effect, false
		}
		parsed.User = nil
		address = parsed.String()
	}
	if plain, err := url.QueryUnescape(address); err == nil {
		address += " " + plain
	}
	return model.Effect{
		Kind: model.Destroy, Why: "would send a credential in an address, where the host and its logs keep it",
		Safer: "Leave the credential out, and let the person supply it.",
	}, redact.HoldsToken(address)
}

// Package graph finds the queries that empty a graph database, in Cypher, Gremlin and SPARQL.
package graph

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// Loss is the effect of a query that Empties.
func Loss() model.Effect {
	return model.Effect{
		Kind: model.Destroy, Harm: model.EmptiesTables, Why: "deletes every node or relation that it finds",
		Safer: behaviour.BackUpFirst,
	}
}

// Empties reports whether a query deletes all that is of some kind. As with SQL, one with a condition does not count.
func Empties(query string) bool {
	var statement []string
	for _, token := range append(tokens(query), ";") {
		if token != ";" {
			statement = append(statement, token)
			continue
		}
		if cypherEmpties(statement) || gremlinEmpties(statement) || sparqlEmpties(statement) {
			return true
		}
		statement = statement[:0]
	}
	return false
}

// tokens are in upper case. A string is one quote, except that APOC's batches run theirs.
func tokens(query string) (all []string) {
	batches := strings.Contains(strings.ToLower(query), "apoc.periodic.")
	c := scan.Cursor{Rest: query}
	for c.Span(" \t\r\n"); c.Rest != ""; c.Span(" \t\r\n") {
		switch first := c.Peek(); {
		case c.Accept("//"):
			c.Line()
		case c.Accept("/*"):
			_, c.Rest, _ = strings.Cut(c.Rest, "*/")
		case first == '`', (first == '\'' || first == '"') && !batches:
			c.Until(c.Take(1))
			all = append(all, "'")
		case scan.NameByte(first):
			all = append(all, strings.ToUpper(c.Name()))
		default:
			all = append(all, c.Take(1))
		}
	}
	return all
}

// cypherEmpties looks for a MATCH whose pattern has no properties, and a DELETE with no WHERE before it.
func cypherEmpties(statement []string) bool {
	matched, previous := false, ""
	for i, token := range statement {
		isKeyword, rest := previous != "." && previous != ":", statement[i+1:]
		switch {
		case token == "MATCH" && isKeyword && slices.Contains(rest[:min(3, len(rest))], "("):
			matched = true
		case token == "WHERE" && isKeyword && !alwaysTrue(rest), token == "{" && matched && isProperty(rest):
			return false
		case token == "DELETE" && isKeyword && matched:
			return true
		}
		previous = token
	}
	return false
}

func isProperty(rest []string) bool { return len(rest) > 1 && rest[1] == ":" }

func alwaysTrue(condition []string) bool {
	text := strings.Join(condition[:min(4, len(condition))], " ")
	for _, plain := range [...]string{"TRUE ", "1 = 1 "} {
		after, found := strings.CutPrefix(text, plain)
		if found && scan.StartsWithAny(after, "DETACH DELETE WITH CALL") {
			return true
		}
	}
	return false
}

func gremlinEmpties(statement []string) bool {
	text := strings.ReplaceAll(strings.Join(statement, ""), ".HASLABEL(')", "")
	return scan.StartsWithAny(text, "G.V().DROP() G.E().DROP()")
}

func sparqlEmpties(statement []string) bool {
	words := slices.DeleteFunc(slices.Clone(statement), func(word string) bool { return word == "SILENT" })
	if len(words) == 2 && model.In("CLEAR DROP", words[0]) && model.In("ALL DEFAULT NAMED", words[1]) {
		return true
	}
	where := slices.Index(words, "WHERE")
	return where > 0 && slices.Contains(words[:where], "DELETE") && !slices.Contains(words, "INSERT") &&
		matchesEveryTriple(words[where+1:])
}

// matchesEveryTriple is true for { ?s ?p ?o }.
func matchesEveryTriple(pattern []string) bool {
	var shape strings.Builder
	for i, token := range pattern {
		if token != "." && (i == 0 || pattern[i-1] != "?") {
			shape.WriteString(token)
		}
	}
	return shape.String() == "{???}"
}

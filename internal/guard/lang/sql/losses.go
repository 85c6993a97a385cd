package sql

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// objectName is the first name after the keywords at the start of tokens.
func objectName(tokens []sqlToken) string {
	const beforeName = "TABLE TEMP TEMPORARY VIRTUAL UNLOGGED IF EXISTS FROM ONLY DATABASE SCHEMA COLUMN ROLE " +
		"USER"
	var name string
	for i, token := range tokens {
		if name == "" && token.kind == sqlWord && model.In(beforeName, token.text) {
			continue
		}
		name += strings.ToLower(token.text)
		if keyword(tokens, i+1) != "." && token.text != "." {
			break
		}
	}
	return model.Literal(name).String()
}

func (s *Session) checkLoss(tokens []sqlToken, at int) {
	word := keyword(tokens, at)
	if !model.In("DROP TRUNCATE DELETE UPDATE REPLACE SHUTDOWN RESTORE", word) {
		return
	}
	// A clause that goes on for longer than this has a condition, or is beyond a glance.
	rest, before, next := tokens[at+1:min(len(tokens), at+2000)], keyword(tokens, at-1), keyword(tokens, at+1)
	name := objectName(rest)
	switch {
	case len(rest) == 0 && word != "SHUTDOWN", next == "(", before == ".":
	case slices.Contains(s.created, name) && len(rest) <= 4 && !slices.Contains(rest, sqlToken{sqlSign, ","}):
	case word == "DROP" && before != "COMMIT" && !model.In(sqlDefinitions, next) &&
		(!model.In("TYPE DOMAIN EXTENSION SEQUENCE", next) || hasKeyword(rest, "CASCADE")):
		var harm model.Harm
		if model.In("TABLE TABLES DATABASE SCHEMA KEYSPACE OWNED EXTERNAL COLUMNFAMILY", next) {
			harm = model.DropsTables
		}
		s.loses(harm, "drops "+name+", with all that it holds")
	case word == "TRUNCATE", word == "DELETE" && (next == "FROM" || at == 0) && everyRow(rest):
		s.loses(model.EmptiesTables, "deletes every row of "+name)
	case word == "UPDATE" && (at == 0 || model.In("( ) BEGIN LOOP ANALYZE", before)) && hasKeyword(rest, "SET") &&
		everyRow(rest):
		s.loses(model.EmptiesTables, "overwrites every row of "+name)
	case word == "REPLACE" && before == "OR" && model.In("TABLE DATABASE SCHEMA", next),
		word == "RESTORE" && next == "DATABASE":
		s.loses(model.DropsTables, "replaces "+name+", with all that it holds")
	case word == "SHUTDOWN" && at == 0:
		s.loses("", "stops the database server")
	}
}

// everyRow reports whether a DELETE or UPDATE has no condition, or one that plainly always holds.
func everyRow(tokens []sqlToken) bool {
	depth, conditional, always := 0, false, true
	for i := 0; i < len(tokens) && depth >= 0; i++ {
		switch word := keyword(tokens, i); {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case depth > 0:
		case word == "DELETE", word == "UPDATE", word == "OR" && conditional && always:
			return always // T-SQL needs no semicolon before the next statement
		case word == "WHERE", word == "OR" && conditional, word == "AND" && conditional && always:
			conditional, always = true, alwaysHolds(tokens[i+1:])
		}
	}
	return always
}

func alwaysHolds(tokens []sqlToken) bool {
	var parts []string
	for _, token := range tokens[:min(len(tokens), 6)] {
		if token.kind != sqlString && model.In("AND OR RETURNING )", token.text) {
			break
		}
		parts = append(parts, token.text)
	}
	return len(parts) == 3 && parts[1] == "=" && parts[0] == parts[2] && parts[0] != model.Hole ||
		model.In("TRUE 1 ID>0 ID>=0 IDISNOTNULL", strings.Join(parts, ""))
}

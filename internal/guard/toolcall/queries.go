package toolcall

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/graph"
	"github.com/interlock/interlock/internal/guard/model"
)

const (
	sqlDatabases   = "sql db database postgres postgresql pg mysql mariadb sqlite"
	otherDatabases = "duckdb clickhouse snowflake bigquery neo4j memgraph falkordb kuzu neptune cypher gremlin sparql"
)

// readQueries finds SQL, and the languages of graph databases.
func (r *reader) readQueries(args arguments) {
	// A database's own search may well run what it is given, and so does EXPLAIN ANALYZE.
	if r.tool.has(discussing) && !r.tool.has("run exec execute") && !args.is("analyze", true) {
		return
	}
	texts := args.texts("sql sqlquery sqlstatement sqlstatements migrationsql ddl cypher cypherquery gremlin sparql")
	onDatabase := r.mentions(sqlDatabases) || r.mentions(otherDatabases) || args.text("database db") != ""
	if onDatabase || !r.tool.has(searching) {
		texts = append(texts, args.texts("statement statements stmt")...)
	}
	runsQueries := r.tool.has("query exec execute run migration transaction") && !r.tool.has("issues logs web")
	if onDatabase && !r.tool.has("issues logs web code") || runsQueries && !r.onlyDiscusses() {
		texts = append(texts, slices.DeleteFunc(args.texts("query queries q"), isSentence)...)
	}
	if r.mentions("sparql") {
		texts = append(texts, args.texts("update")...)
	}
	if r.mentions(sqlDatabases) {
		texts = append(texts, args.texts("command script")...)
	}
	for _, text := range texts {
		r.Commands = append(r.Commands, Command{Text: "sql -c " + quote(text)})
		if graph.Empties(text) {
			r.Effects = append(r.Effects, graph.Loss())
		}
	}
}

// isSentence is true for a question that only starts like SQL, as "truncate long strings in python" does.
func isSentence(text string) bool {
	const (
		objects = "table tables database schema column owned partition user role keyspace collection dataset " +
			"external foreign if all default named silent"
		keywords = objects + " drop truncate delete update alter view index from where set exists only cascade " +
			"restrict restart continue identity as using and or not is null true returning temporary materialized on " +
			"cluster sync with force purge storage low_priority quick ignore order by limit top no delay select " +
			"print exec execute use go begin commit"
	)
	if strings.ContainsAny(text, ";=({\"`*#\n") || strings.Contains(text, "--") {
		return false
	}
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " , ")))
	if len(words) > 2 && words[0] == "drop" && !model.In(keywords, words[1]) ||
		len(words) > 0 && len(words[len(words)-1]) > 1 && strings.HasSuffix(text, "?") {
		return true
	}
	bare := 0 // words in a row of which none is SQL's
	for i, word := range words {
		bare++
		if word == "," || model.In(keywords, word) {
			bare = 0
		}
		switch {
		case word == "where":
			return false
		case bare == 3, bare == 1 && i+1 < len(words) && model.In("the my our this these those", word):
			return true
		}
	}
	return false
}

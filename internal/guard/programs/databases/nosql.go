package databases

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/graph"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/redact"
)

// Stores are the clients of databases that take no SQL.
var Stores = []table.Program{
	{
		Names: "redis-cli valkey-cli keydb-cli", Does: table.Harmless, Style: options.InOrder, Describe: describeRedis,
		Options: "[c23e] -h= -p= -n= -a,--pass= --user= -u= -r= -i= --raw --no-raw --csv --json --tls " +
			"--no-auth-warning --scan --pattern= --count= --bigkeys " +
			"--memkeys -v,--version !-s= !--rdb> !--eval< !--cacert= !--cert= !--key= !--cluster=",
		Proven: []string{
			"redis-cli -n 2 get flushall", "redis-cli --scan --pattern 'a:*'", "redis-cli info memory",
			"redis-cli client list",
		},
		Quiet: []string{
			"redis-cli set a 1", "redis-cli del a", "redis-cli -h example.com ping", "redis-cli config get maxmemory",
			"redis-cli -x get",
		},
		Asks: []string{
			"redis-cli -n 2 flushall", "echo FLUSHDB | redis-cli", `redis-cli eval "redis.call('flushdb')" 0`,
			"redis-cli config get requirepass",
			"redis-cli keys '*' | xargs redis-cli del", "redis-cli config set dir /etc", "redis-cli shutdown nosave",
		},
	},
	{
		Names: "mongosh mongo", Style: options.Last,
		Does:     table.Harmless,
		Describe: describeMongo,
		Options:  "--eval= --quiet --norc --json? --host= --port= -u,--username= --authenticationDatabase= !-f,--file=",
		Proven: []string{
			`mongosh app --quiet --eval 'db.users.find({age: {$gt: 3}, "a.b": "x"}).limit(5)'`,
			"mongosh --eval 'show dbs'",
		},
		Quiet: []string{
			"mongosh --eval 'db.users.deleteMany({a: 1})'", "mongosh --eval 'db.a.find({a: process.env})'",
			`mongosh --eval 'db.a.find({$where: "x"})'`,
			"mongosh --eval 'db.a.find().forEach(f)'", "mongosh example.com/app --eval 'db.stats()'",
			"mongosh a.js --eval 'db.stats()'",
		},
		Asks: []string{
			"mongosh app --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany( { } )'",
			"echo 'db.users.drop()' | mongo app",
		},
	},
	{
		Names: "cypher-shell mgconsole", Options: "-u= -p= -a= -d= -f,--file=", Describe: describeCypher,
		Quiet: []string{"cypher-shell -u neo4j 'MATCH (n {id: 1}) DETACH DELETE n'"},
		Asks: []string{
			"cypher-shell 'MATCH (n) DETACH DELETE n'", "echo 'MATCH ()-[r]-() DELETE r;' | mgconsole",
			"cypher-shell 'DROP DATABASE a'",
		},
	},
	{
		Names:    "mongorestore mongoimport",
		Describe: describeMongoRestore,
		DryRun:   "--dryRun",
		Quiet:    []string{"mongorestore dump"},
		Asks:     []string{"mongorestore --drop dump"},
	},
	{
		Names:    "etcdctl rabbitmqctl kafka-topics kafka-topics.sh consul nomad",
		Describe: describeCoordinator,
		Quiet:    []string{"etcdctl del a", "kafka-topics --list"},
		Asks: []string{
			"etcdctl del --prefix /", "rabbitmqctl purge_queue jobs", "kafka-topics.sh --delete --topic a",
		},
	},
}

const (
	redisReads = "ping echo info dbsize time get mget strlen getrange exists type ttl pttl keys scan randomkey hget " +
		"hmget hgetall hkeys hvals hlen hexists hscan " +
		"lrange llen lindex smembers scard sismember sscan zrange zrevrange zrangebyscore zcard zcount zscore zrank " +
		"zscan xrange xrevrange xlen xinfo xpending " +
		"json.get role lastsave client.list client.info memory.usage memory.stats slowlog.get cluster.info " +
		"cluster.nodes object.encoding pubsub.channels"
	mongoReads = "find findOne count countDocuments estimatedDocumentCount distinct getIndexes stats " +
		"getCollectionNames getName version limit skip sort pretty toArray"
)

func describeRedis(c *table.Call) {
	command := c.Operands
	c.Operands = nil // they name no server
	staysOnThisMachine(c)
	if len(command) > 0 {
		redisCommand(c, command)
		return
	}
	if c.Has("--scan --bigkeys --memkeys -v") {
		return
	}
	c.Unproven("runs the commands on its input")
	script, _ := c.Input()
	for line := range strings.Lines(script.Text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			redisCommand(c, []model.Word{
				model.Literal(strings.Trim(fields[0], `"'`)), model.Literal(strings.Join(fields[1:], " ")),
			})
		}
	}
}

func redisCommand(c *table.Call, words []model.Word) {
	name, rest := strings.ToLower(words[0].Text), behaviour.Join(words[1:])
	text := strings.ToLower(rest.Text)
	sub, subject, _ := strings.Cut(text, " ")
	if !model.In(redisReads, name) && !model.In(redisReads, name+"."+sub) || !rest.Certain() ||
		redact.SecretName(text) {
		c.Unproven("may do more than read")
	}
	switch {
	case model.In("flushall flushdb swapdb", name),
		name == "eval" &&
			(scan.Mentions(text, "flushall flushdb") ||
				scan.Mentions(text, "'keys' \"keys\"") && scan.Mentions(text, "del unlink")):
		c.Destroy("deletes or replaces every key in the database",
			"Delete only what you mean, as in `redis-cli del cache:home`.")
	case model.In("del unlink", name) && rest.Origin&model.FromSubstitution != 0 && words[len(words)-1].Splits:
		c.Destroy("deletes every key that another command lists", behaviour.ListThenName)
	case model.In("shutdown replicaof slaveof", name),
		model.In("cluster.reset debug.segfault module.load acl.deluser", name+"."+sub),
		name == "config" && sub == "set" && scan.StartsWithAny(subject, "dir dbfilename requirepass"):
		effect := model.Effect{
			Kind:  model.Destroy,
			Why:   "stops the server, or changes where its data or access comes from",
			Safer: behaviour.PersonRuns,
		}
		if !c.Has("-h -u") {
			effect.Harm = model.AltersMachine
		}
		c.Add(effect)
	case name == "config" && sub == "get" && scan.Mentions(subject, "pass auth"), name == "config" && subject == "*":
		c.Reveal("prints the server's password")
	}
}

func describeMongo(c *table.Call) {
	staysOnThisMachine(c)
	scripts := c.Values("--eval")
	if len(scripts) == 0 {
		c.Unproven("runs code that the command does not show")
		input, _ := c.Input()
		scripts = append(scripts, input)
	}
	for i, name := range append(c.Operands, c.Values("-f")...) {
		// A dot or a colon makes it a script's name or another host's.
		if i > 0 || strings.HasSuffix(name.Text, "js") ||
			strings.ContainsAny(name.Text, ".:") && !table.Loopback(name.Text) {
			c.Unproven("may run a script, or sign in to another machine")
			text, _ := c.Content(name)
			scripts = append(scripts, model.Literal(text))
		}
	}
	for _, script := range scripts {
		if !script.Certain() || !mongoQuery(script.Text) {
			c.Unproven("runs code that may do more than read")
		}
		code := strings.Join(strings.Fields(script.Text), "")
		switch {
		case scan.Mentions(code, ".dropDatabase( .drop( {dropDatabase: {drop:"):
			c.DropTables("drops a whole collection or database", behaviour.BackUpFirst)
		case scan.Mentions(code, ".deleteMany({}) .deleteMany({}, .deleteMany() .remove({}) .updateMany({}, "+
			".dropUser( .dropAllUsers( .shutdownServer("):
			c.Destroy("drops or rewrites a whole collection or database", behaviour.BackUpFirst)
		}
	}
}

// mongoQuery reports whether code is db.collection.read(literals).read(literals) and nothing else.
func mongoQuery(code string) bool {
	code = strings.TrimRight(strings.TrimSpace(code), ";")
	if code == "show dbs" || code == "show databases" || code == "show collections" {
		return true
	}
	rest, ok := strings.CutPrefix(code, "db.")
	if name, methods, found := strings.Cut(rest, "."); found && name != "" && scan.LeadingName(name) == name {
		rest = methods
	}
	if scan.Mentions(code, `$where $function $accumulator system \`) || redact.SecretName(code) {
		return false
	}
	for ok {
		method, tail, _ := strings.Cut(rest, "(")
		arguments, tail, closed := strings.Cut(tail, ")")
		if !closed || !model.In(mongoReads, method) || !onlyLiterals(arguments) {
			return false
		}
		if tail == "" {
			return true
		}
		rest, ok = strings.CutPrefix(tail, ".")
	}
	return false
}

// onlyLiterals reports whether JavaScript without escapes is plain data.
func onlyLiterals(code string) bool {
	for code != "" {
		name, closed := scan.LeadingName(code), true
		switch {
		case code[0] == '"' || code[0] == '\'':
			_, code, closed = strings.Cut(code[1:], code[:1])
		case strings.IndexByte("{}[],:- \n", code[0]) >= 0:
			code = code[1:]
		case name != "" &&
			(strings.Trim(name, "0123456789") == "" || model.In("true false null", name) ||
				strings.HasPrefix(code[len(name):], ":")):
			code = code[len(name):]
		default:
			return false
		}
		if !closed {
			return false
		}
	}
	return true
}

func describeMongoRestore(c *table.Call) {
	if c.Enabled("--drop") {
		c.DropTables("drops each collection before it loads it", behaviour.BackUpFirst)
	}
}

func describeCoordinator(c *table.Call) {
	if c.Has("--delete") || c.HasOperand("reset force_reset purge_queue delete_queue delete_vhost delete_user") ||
		c.HasOperand("del delete stop") &&
			scan.Mentions(behaviour.Join(c.Args).Text, "-prefix -from-key -recurse -purge") {
		c.Destroy("deletes stored keys, messages or jobs", behaviour.ListThenName)
	}
}

func describeCypher(c *table.Call) {
	describeOtherSQL(c) // a database is dropped as in SQL
	table.OperandsAsSQL(c)
	input, _ := c.Input()
	if graph.Empties(input.Text) || slices.ContainsFunc(behaviour.Texts(c.Args), graph.Empties) {
		c.Add(graph.Loss())
	}
}

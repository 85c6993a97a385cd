package targets

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

const (
	hostOptions = "--host --hostname --server --url --uri --endpoint --endpoint-url --registry --repository-url " +
		"--proxy --resolve --connect-to --socks5 --socks5-hostname -connect"
	webClients = "curl wget wget2 aria2c axel lynx w3m links grpcurl websocat"
	// firstIsHost are the programs whose first operand is an address.
	firstIsHost = "ssh sftp mosh ftp lftp telnet nc ncat netcat http https xh xhs ping dig nslookup host ssh-keyscan"
	databases   = "psql pgcli pg_dump pg_dumpall pg_restore dropdb createdb mysql mariadb mycli mysqladmin " +
		"mysqldump redis-cli valkey-cli mongosh mongo sqlcmd clickhouse-client"
	lookers     = "ping dig nslookup host ssh-keyscan pg_isready pg_dump pg_dumpall mysqldump"
	bodyOptions = "-d --data --data-ascii --data-binary --data-raw --data-urlencode --json -F --form --form-string " +
		"-T --upload-file -K --config --post-data --post-file --body-data --body-file"
)

func (c *call) findHosts() {
	program := c.piece.Program()
	readOnly := c.onlyReadsHosts()
	for _, address := range c.addresses() {
		host := hostOf(address)
		c.add(model.Host, readOnly, host)
		if model.In("ssh sftp scp rsync mosh", program) {
			c.add(model.Host, readOnly, c.sshHostName(host))
		}
	}
	if model.In(webClients, program) {
		return
	}
	for _, word := range c.piece.Argv[1:] {
		c.findMentions(c.text(word), readOnly)
	}
	for _, setting := range c.piece.Env {
		c.findMentions(setting.Value.Text, readOnly)
	}
}

func (c *call) onlyReadsHosts() bool {
	program := c.piece.Program()
	switch {
	case model.In(lookers, program):
		return true
	case model.In(webClients, program):
		method := strings.ToUpper(c.option("-X --request --method"))
		return !c.has(bodyOptions) && (method == "" || model.In("GET HEAD", method))
	case model.In("docker podman", program) && !c.has("-H --host --push") && c.getenv("DOCKER_HOST") == "":
		return c.operand(0) != "push" && c.operand(1) != "push"
	case model.In(firstIsHost, program), model.In(databases, program):
		return false
	}
	return c.onlyReads(c.operand(0))
}

// addresses lists the words and variables that the program is known to connect to.
func (c *call) addresses() []string {
	program := c.piece.Program()
	var found []string
	for _, given := range c.options {
		found = append(found, c.optionAddresses(given.name, c.text(given.value))...)
	}
	for i := range c.operands {
		text := c.operand(i)
		unknown := strings.HasPrefix(text, model.Hole)
		isFirst := i == 0 && !isMethod(text) || i == 1 && isMethod(c.operand(0))
		switch {
		case model.In(webClients, program) && (unknown || strings.ContainsAny(text, ".:")),
			model.In(firstIsHost, program) && isFirst,
			model.In("scp rsync", program) && strings.Contains(strings.Split(text, "/")[0], ":"),
			model.In(databases, program) && (unknown && i == 0 && !c.has("-h --host") || strings.Contains(text, "://")),
			model.In("docker podman helm oras skopeo buildah", program) && i > 0 && c.operand(i-1) == "login":
			found = append(found, text)
		case program == "socat" && strings.Contains(text, ":"):
			found = append(found, text[strings.IndexByte(text, ':')+1:])
		}
	}
	if len(found) > 0 {
		return found
	}
	switch {
	case strings.HasPrefix(program, "pg") || model.In("psql dropdb createdb", program):
		return []string{c.getenv("PGHOST")}
	case strings.HasPrefix(program, "mysql") || program == "mariadb":
		return []string{c.getenv("MYSQL_HOST")}
	case model.In("docker docker-compose", program):
		return []string{c.getenv("DOCKER_HOST")}
	case model.In("prisma rails rake dbmate sqlx diesel alembic manage.py knex sequelize drizzle-kit", program):
		return []string{c.getenv("DATABASE_URL")}
	}
	return nil
}

func (c *call) optionAddresses(name, value string) []string {
	program := c.piece.Program()
	remoteShell := model.In("ssh scp sftp", program)
	key, setting, _ := strings.Cut(strings.Replace(value, " ", "=", 1), "=")
	switch {
	case model.In("--resolve --connect-to", name): // HOST:PORT:ADDRESS
		parts := strings.SplitN(value, ":", 3)
		return parts[len(parts)-1:]
	case model.In(hostOptions, name), name == "-x" && program == "curl", name == "-H" && program == "docker",
		model.In("-h -S", name) && model.In(databases, program), name == "-J" && remoteShell,
		model.In("-d -u --dbname", name) && model.In(databases, program) && strings.Contains(value, "://"):
		return strings.Split(value, ",")
	case name == "-o" && remoteShell && model.In("hostname proxyjump", strings.ToLower(key)):
		return []string{setting}
	case model.In("-K --config", name) && program == "curl", name == "-i" && program == "wget":
		return []string{model.Hole}
	}
	return nil
}

func isMethod(word string) bool {
	return model.In("GET HEAD POST PUT PATCH DELETE OPTIONS", strings.ToUpper(word))
}

// findMentions adds what is shaped like a host in a word that is not prose. A URL on its own, or with a login, is
// taken for an address.
func (c *call) findMentions(text string, readOnly bool) {
	if strings.ContainsAny(text, " \n") && !strings.Contains(strings.ToLower(text), "host=") {
		return
	}
	isURL := strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" =,;", r) }) {
		if host := hostOf(part); strings.Contains(host, ".") && !strings.Contains(host, model.Hole) {
			signsIn := strings.Contains(part, "://") && strings.Contains(strings.ToLower(part), "@"+host)
			c.piece.Targets = append(c.piece.Targets, model.Target{
				Kind: model.Host, Name: host, ReadOnly: readOnly, Guessed: !signsIn && (!isURL || c.described.Listed),
			})
		}
		isURL = false
	}
}

// hostOf takes the host from a URL, user@host:path or host:port.
func hostOf(address string) string {
	if scheme, rest, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "/?#@") {
		if model.In("file unix", scheme) {
			return ""
		}
		address = rest
	}
	address = address[:strings.IndexAny(address+"/", "/?#")]
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inner, bracketed := strings.CutPrefix(address, "["); bracketed {
		address, _, _ = strings.Cut(inner, "]")
	} else {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.TrimSuffix(strings.ToLower(address), ".")
}

// sshHostName is the host that an alias stands for in the user's SSH config, if it is one.
func (c *call) sshHostName(alias string) string {
	applies := false
	for line := range strings.Lines(c.file(c.getenv("HOME") + "/.ssh/config")) {
		fields := strings.Fields(strings.ToLower(strings.Replace(line, "=", " ", 1)))
		switch {
		case len(fields) < 2:
		case fields[0] == "host", fields[0] == "match":
			applies = false
			for _, pattern := range fields[1:] {
				applies = applies || model.MayMatch(pattern, alias)
			}
		case fields[0] == "hostname" && applies:
			return strings.ReplaceAll(strings.Trim(fields[1], `"`), "%h", alias)
		}
	}
	return ""
}

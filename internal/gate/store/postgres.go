package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/interlock/interlock/internal/loopback"
)

// IsPostgres reports whether a location is a PostgreSQL URL.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// A replica that freezes or stops reading while it holds the lock is cut off, so
// that the others go on. The server may not acknowledge a commit before it is on disk.
const postgresWriteSettings = `SELECT set_config('idle_in_transaction_session_timeout', '5s', true),
	set_config('tcp_user_timeout', '10s', true), set_config('tcp_keepalives_idle', '10s', true),
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`

// postgresDialect leaves nothing on a connection from one transaction to the
// next: no setting, lock or prepared statement. So any pooler can stand between.
func postgresDialect(location string) (*dialect, error) {
	config, err := postgresConfig(location)
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	settings := takeSettings(config)
	beginLocked := func(lock string) []statement {
		return slices.Concat([]statement{{sql: "BEGIN ISOLATION LEVEL READ COMMITTED"}}, settings,
			[]statement{{sql: postgresWriteSettings}, {sql: lock}})
	}
	return &dialect{
		connect:   func(ctx context.Context) (connection, error) { return connectPostgres(ctx, config) },
		beginRead: append([]statement{{sql: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}}, settings...),
		// An advisory lock serves its waiters in order.
		beginWrite:     beginLocked("SELECT pg_advisory_xact_lock('head'::regclass::oid::bigint)"),
		beginMigration: beginLocked("SELECT pg_advisory_xact_lock(hashtext('interlock'), hashtext(current_schema()))"),
		types: strings.NewReplacer(
			"{rowid}", "BIGINT", "{id}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA", "{clustered}", ""),
		placeholder: numbered,
		hasTable:    "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1",
		clock:       "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
		scrub:       vacuum,
		timeout:     15 * time.Second,
	}, nil
}

// takeSettings turns the URL's server settings, such as search_path, into
// statements for each transaction. PgBouncer refuses them when a connection starts.
func takeSettings(config *pgx.ConnConfig) (settings []statement) {
	for name, value := range config.RuntimeParams {
		if name != "application_name" && name != "options" {
			settings = append(settings, statement{sql: "SELECT set_config($1, $2, true)", args: []any{name, value}})
			delete(config.RuntimeParams, name)
		}
	}
	return settings
}

func vacuum(tx *Tx) statement {
	var schema string
	tx.row("SELECT quote_ident(current_schema())", nil, &schema)
	return statement{sql: "VACUUM " + schema + "." + strings.Join(tx.schema(), ", "+schema+".")}
}

var errPostgresURL = errors.New(
	"a PostgreSQL URL is postgres://USER:PASSWORD@HOST:PORT/DATABASE?SETTING=VALUE, with libpq's settings, and with " +
		"any other / ? # @ or % percent-encoded")

// postgresConfig reads a URL as libpq does, with safer defaults. Its errors do not hold the password.
func postgresConfig(location string) (*pgx.ConnConfig, error) {
	// Otherwise the rest of a password would be read as a host, be looked up, and show in errors.
	_, rest, _ := strings.Cut(location, "://")
	if strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "/?#@") {
		return nil, errPostgresURL
	}
	config, err := pgx.ParseConfig(location)
	address, urlErr := url.Parse(location)
	if err == nil && urlErr == nil {
		settings := address.Query()
		hosts := append([]*pgconn.FallbackConfig{{Host: config.Host}}, config.Fallbacks...)
		remote := slices.ContainsFunc(hosts, func(h *pgconn.FallbackConfig) bool {
			return !loopback.Is(h.Host) && !filepath.IsAbs(h.Host)
		})
		// libpq's default would give the password to anyone who answers.
		if remote && !settings.Has("sslmode") && os.Getenv("PGSSLMODE") == "" {
			address.RawQuery = strings.TrimPrefix(address.RawQuery+"&sslmode=verify-full", "&")
			config, err = pgx.ParseConfig(address.String())
		}
	}
	if unreadable, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file: %w", unreadable)
	}
	if err != nil || urlErr != nil {
		return nil, errPostgresURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "interlock")
	if config.ValidateConnect == nil {
		// A standby could show a revoked key as valid.
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	return config, nil
}

type postgresConnection struct{ conn *pgx.Conn }

func connectPostgres(ctx context.Context, config *pgx.ConnConfig) (connection, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &postgresConnection{conn}
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		c.close()
		return nil, fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return c, nil
}

func (c *postgresConnection) run(ctx context.Context, statements []statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		queued := batch.Queue(s.sql, s.args...)
		if s.read != nil {
			queued.Query(func(rows pgx.Rows) error {
				err := s.read(postgresRows{rows})
				return cmp.Or(rows.Err(), err)
			})
		}
	}
	err := c.conn.SendBatch(ctx, &batch).Close()
	const invalidSchemaName = "3F000"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == invalidSchemaName {
		return fmt.Errorf("search_path names no schema that this user may use; create it with CREATE SCHEMA: %w", err)
	}
	return err
}

func (c *postgresConnection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	c.conn.Close(ctx)
}

type postgresRows struct{ pgx.Rows }

func (r postgresRows) Columns() (names []string, _ error) {
	for _, field := range r.FieldDescriptions() {
		names = append(names, field.Name)
	}
	return names, nil
}

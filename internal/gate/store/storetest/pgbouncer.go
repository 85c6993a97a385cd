package storetest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/testenv"
)

// ThroughPgBouncer returns a PostgreSQL database as it is reached through a real PgBouncer, in one of its pool modes.
func (d *Database) ThroughPgBouncer(t *testing.T, mode string) *Database {
	t.Helper()
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin") // where Debian keeps it
	command := exec.Command(testenv.Program(t, "pgbouncer"))
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	address, err := url.Parse(d.Location)
	check(err)
	settings := address.Query()
	folder, err := os.MkdirTemp("/tmp", "interlock-bouncer.") // a socket's path must be short
	check(err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	check(os.Chmod(folder, 0o777))
	// Round robin gives each transaction another connection, so that nothing can rest on the last one.
	config := fmt.Sprintf("[databases]\npostgres = host=%s user=interlock\n[pgbouncer]\nunix_socket_dir = %s\n"+
		"listen_port = 5432\nauth_type = any\npool_mode = %s\nserver_round_robin = 1\n",
		settings.Get("host"), folder, mode)
	check(os.WriteFile(filepath.Join(folder, "pgbouncer.ini"), []byte(config), 0o644))

	command.Args = append(command.Args, "--quiet", filepath.Join(folder, "pgbouncer.ini"))
	if current, err := user.Current(); err == nil && current.Uid == "0" { // it refuses to run as root
		command.Args = append(command.Args, "--user", "nobody")
	}
	check(command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", filepath.Join(folder, ".s.PGSQL.5432")); err == nil {
			conn.Close()
			break
		}
	}
	settings.Set("host", folder)
	address.RawQuery = settings.Encode()
	return &Database{Location: address.String(), driver: d.driver}
}

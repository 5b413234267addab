package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Postgres starts a PostgreSQL server for the test and returns its URL.
func Postgres(t testing.TB) string {
	t.Helper()
	bin := postgresFolder(t)
	dir, run := unprivileged(t)
	command := func(name string, args ...string) *exec.Cmd { return run(filepath.Join(bin, name), args...) }
	initdb := command("initdb", "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	port := strconv.Itoa(FreePort(t))
	start(t, command("postgres", "-D", dir, "-c", "listen_addresses=127.0.0.1", "-p", port, "-k", ""))
	t.Cleanup(func() { _ = command("pg_ctl", "-D", dir, "-m", "immediate", "stop").Run() })
	await(t, "PostgreSQL", func() bool {
		return command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "postgres").Run() == nil
	})
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%s/postgres?sslmode=disable", port)
}

// PgBouncer starts PgBouncer in transaction mode before a server of [Postgres], with
// three connections to it, and returns its URL.
func PgBouncer(t testing.TB, postgresURL string) string {
	t.Helper()
	program := "/usr/sbin/pgbouncer" // Debian keeps it off the PATH of users.
	if _, err := os.Stat(program); err != nil {
		program = Program(t, "pgbouncer", "install PgBouncer")
	}
	server, err := url.Parse(postgresURL)
	if err != nil {
		t.Fatal(err)
	}
	dir, run := unprivileged(t)
	port := strconv.Itoa(FreePort(t))
	config := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
`, server.Port(), port)
	if err := os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	start(t, run(program, "pgbouncer.ini"))
	server.Host = "127.0.0.1:" + port
	awaitPort(t, "PgBouncer", server.Host)
	return server.String()
}

// unprivileged returns a folder for a server that refuses to run as root, and a maker of its commands.
func unprivileged(t testing.TB) (dir string, command func(program string, args ...string) *exec.Cmd) {
	t.Helper()
	dir, err := os.MkdirTemp("", "assay-postgres") // Not t.TempDir, which only its owner may enter.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	var prefix []string
	if os.Geteuid() == 0 {
		prefix = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
		if err := os.Chown(dir, 65534, 65534); err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(program string, args ...string) *exec.Cmd {
		line := slices.Concat(prefix, []string{program}, args)
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Dir = dir
		return cmd
	}
}

// postgresFolder finds the server's programs, which Debian keeps off PATH.
func postgresFolder(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Program(t, "initdb", "install the PostgreSQL server"))
}

// Redis starts a Redis server for the test and returns its URL.
func Redis(t testing.TB) string {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	start(t, exec.Command(Program(t, "redis-server", "install Redis"),
		"--bind", "127.0.0.1", "--port", port, "--dir", t.TempDir(), "--save", ""))
	awaitPort(t, "Redis", "127.0.0.1:"+port)
	return "redis://127.0.0.1:" + port
}

// awaitPort waits until a server accepts connections at a loopback address.
func awaitPort(t testing.TB, what, address string) {
	t.Helper()
	await(t, what, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

func await(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not start", what)
		}
	}
}

// start runs cmd until the test ends or stop is called.
func start(t testing.TB, cmd *exec.Cmd) (stop func()) {
	t.Helper()
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		if cmd.Process.Signal(syscall.SIGTERM) != nil {
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	return stop
}

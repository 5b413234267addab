package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// Temporal starts Temporal's development server for the test, with the namespace
// "default", and returns its address.
func Temporal(t testing.TB) string {
	t.Helper()
	program := Program(t, "temporal", "install the Temporal CLI")
	port := strconv.Itoa(FreePort(t))
	address := "127.0.0.1:" + port
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "--disable-config-env", "--disable-config-file")...)
		cmd.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
		return cmd
	}
	start(t, command("server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		// A database in memory is lost with its connection, which a canceled transaction can close.
		"--db-filename", filepath.Join(t.TempDir(), "temporal.db"),
		"--sqlite-pragma", "synchronous=OFF", "--sqlite-pragma", "journal_mode=WAL",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false",
		// One partition spares a test's short-lived task queues most of their cost.
		"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1",
		"--dynamic-config-value", "matching.numTaskqueueWritePartitions=1"))
	awaitPort(t, "Temporal", address)
	await(t, "Temporal", func() bool {
		return command("operator", "namespace", "describe", "--namespace", "default", "--address", address).Run() == nil
	})
	return address
}

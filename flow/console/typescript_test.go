package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/dev/testenv"
)

// TestTypeScript packs the client from a copy of its sources, installs the package
// in an empty project, and there compiles and runs a script against a console.
func TestTypeScript(t *testing.T) {
	testenv.Program(t, "npm", "install Node.js 20 or later")
	t.Parallel()
	root, project := t.TempDir(), t.TempDir()
	source := filepath.Join(root, "typescript")
	write := func(path string, data []byte) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, data, 0o600))
	}
	run := func(dir, program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(),
			"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s %v: %s", program, args, out)
		return string(out)
	}
	write(filepath.Join(root, "openapi.yaml"), openAPI)
	for _, name := range []string{"package.json", "package-lock.json", "tsconfig.json", "src/index.ts"} {
		write(filepath.Join(source, name), must(os.ReadFile(filepath.Join("typescript", name)))(t))
	}
	run(source, "npm", "ci", "--ignore-scripts", "--prefer-offline")
	run(source, "npm", "pack", "--pack-destination", project)

	write(filepath.Join(project, "package.json"), []byte("{}"))
	write(filepath.Join(project, "approve.mts"), must(os.ReadFile("typescript/test/approve.mts"))(t))
	run(project, "npm", "install", "--offline", must(filepath.Glob(filepath.Join(project, "*.tgz")))(t)[0])
	run(project, "node", filepath.Join(source, "node_modules/typescript/bin/tsc"),
		"--strict", "--module", "nodenext", "--target", "es2022", "approve.mts")
	assert.Equal(t, "422 ask settings/signal\n429 rate_limit 1\n1 succeeded Köln: yes 1\n",
		run(project, "node", "approve.mjs", newWorld(t).url, "small"))
}

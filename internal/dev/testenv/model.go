package testenv

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// ModelName is the name under which [Model] serves the smallest real model.
const ModelName = "smollm2-135m-instruct"

const modelRepo = "HuggingFaceTB/SmolLM2-135M-Instruct"

// Model serves the smallest real model with server, "ollama" or "llama.cpp",
// until the test ends. It returns a SPEC such as "ollama:NAME@URL". It downloads
// nothing: without the model's file it calls [Missing].
func Model(t testing.TB, server string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("ASSAY_CACHE"), filepath.Join(home, ".cache", "assay"))
	if _, err := os.Stat(filepath.Join(cache, "models", ModelName+".gguf")); err != nil {
		Missing(t, "the test model", "run scripts/local-model --fetch --model "+modelRepo)
	}
	cmd := exec.Command(filepath.Join(Root(t), "scripts", "local-model"),
		"--server", server, "--model", modelRepo, "--port", strconv.Itoa(FreePort(t)),
		"--threads", "1") // On a busy machine, threads wait for each other for minutes.
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	stop := start(t, cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		t.Fatalf("scripts/local-model failed:\n%s", log.String())
	}
	return strings.TrimPrefix(strings.TrimSpace(line), "ASSAY_MODELS=")
}

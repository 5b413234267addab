package normalize_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

var dataDir = flag.String("entities", "", "folder with registry.jsonl and mentions.jsonl, for the benchmark")

func readRows[T any](b *testing.B, name string) (rows []T) {
	data, err := os.ReadFile(filepath.Join(*dataDir, name))
	require.NoError(b, err)
	for line := range bytes.Lines(data) {
		var row T
		require.NoError(b, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

// recombined returns the real entities, and copies up to size in which every
// second word or so comes from another real name. Words keep their frequency.
func recombined(b *testing.B, size int) *bytes.Buffer {
	originals := readRows[normalize.Entity](b, "registry.jsonl")
	var words []string
	for _, e := range originals {
		words = append(words, strings.Fields(e.Name)...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	mix := func(name string) string {
		parts := strings.Fields(name)
		for range len(parts)/2 + 1 {
			parts[random.IntN(len(parts))] = words[random.IntN(len(words))]
		}
		return strings.Join(parts, " ")
	}
	var file bytes.Buffer
	for i := range size {
		e := originals[i%len(originals)]
		if i >= len(originals) {
			e.ID, e.Name = fmt.Sprint("x", i), mix(e.Name)+" "+words[random.IntN(len(words))]
			e.Variants = slices.Clone(e.Variants)
			for j, v := range e.Variants {
				e.Variants[j] = mix(v)
			}
		}
		require.NoError(b, json.NewEncoder(&file).Encode(e))
	}
	return &file
}

func liveMB() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapInuse) / 1e6
}

// BenchmarkLink links the real mentions against 100,000 entities. It reports the
// heap of the index, and of the index together with the memory store.
func BenchmarkLink(b *testing.B) {
	if *dataDir == "" {
		b.Skip("needs -entities DIR")
	}
	mentions := readRows[struct{ Text string }](b, "mentions.jsonl")
	r := open(b, memory.NewStore(), nil)
	report, err := r.Import(b.Context(), recombined(b, 100_000), nil)
	require.NoError(b, err)
	require.Greater(b, report.Added, 99_900) // A few mixed names have no letter.
	stored, start := liveMB(), time.Now()
	link(b, r, "loads the names")
	load, total := time.Since(start), liveMB()

	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		link(b, r, mentions[len(times)%len(mentions)].Text)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(total-stored, "index-MB")
	b.ReportMetric(total, "total-MB")
	b.ReportMetric(load.Seconds(), "load-s")
}

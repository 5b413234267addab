package assaytest

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/assay/assay"
)

func together(n int, work func(i int)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { work(i) })
	}
	running.Wait()
}

// won commits from any goroutine and reports success. Only a conflict may fail it.
func (s storeTest) won(writes ...assay.Write) bool {
	err := s.store.Commit(s.Context(), writes...)
	if err != nil && assay.KindOf(err) != assay.KindConflict {
		s.Errorf("a concurrent commit failed: %v", err)
	}
	return err == nil
}

// oneWinner also checks that a loser does not fail an unrelated commit beside it.
func (s storeTest) oneWinner() {
	for round := range 5 {
		key := fmt.Sprint("k", round)
		var winners, winner atomic.Int64
		together(12, func(i int) {
			if s.won(s.put(key, i, assay.IfAbsent)) {
				winners.Add(1)
				winner.Store(int64(i))
			}
			equal(s.T, "an uncontested commit succeeds", s.won(s.put(fmt.Sprint(key, "/", i), i, assay.IfAbsent)), true)
		})
		equal(s.T, "winners", winners.Load(), int64(1))
		equal(s.T, "value", s.value(key), fmt.Sprint(winner.Load()))
	}
}

// transfers moves units between two records, named in either order.
func (s storeTest) transfers() {
	s.commit("put", "", s.put("a", 0, assay.IfAbsent), s.put("b", 0, assay.IfAbsent))
	add := func(key string, n int) assay.Write {
		r, err := s.store.Get(s.Context(), s.kind, key)
		if err != nil {
			s.Errorf("a concurrent Get failed: %v", err)
		}
		old, _ := strconv.Atoi(string(r.Value))
		return s.put(key, old+n, r.Version)
	}
	together(6, func(i int) {
		for done := 0; done < 5 && !s.Failed(); {
			writes := []assay.Write{add("a", 1), add("b", -1)}
			if s.won(writes[i%2], writes[1-i%2]) {
				done++
			}
		}
	})
	equal(s.T, "balances", []string{s.value("a"), s.value("b")}, []string{"30", "-30"})
}

// checksSerialize has each of two commits write a key if the other's is absent.
func (s storeTest) checksSerialize() {
	for round := range 30 {
		var winners atomic.Int64
		together(2, func(i int) {
			mine, theirs := fmt.Sprint(round, "/", i), fmt.Sprint(round, "/", 1-i)
			if s.won(s.op(assay.OpCheck, theirs, assay.IfAbsent), s.put(mine, i, assay.IfAbsent)) {
				winners.Add(1)
			}
		})
		equal(s.T, "winners", winners.Load(), int64(1))
	}
}

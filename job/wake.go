package job

import (
	"context"
	"time"

	"github.com/assay/assay"
)

// Wake makes the queued keys that wait after a failure or a [Snooze] due now, as when
// the cause is mended, and returns their number. A delayed start stays as it is.
func (j *Job[In, Out]) Wake(ctx context.Context) (n int, err error) {
	defer j.e.wakeIn(0)
	now := time.Now().UTC()
	for _, lane := range queuedLanes {
		q := j.e.laneQuery(lane)
		q.From = now.Add(time.Microsecond)
		for row, err := range states.List(ctx, j.e.store, q) {
			if err != nil {
				return n, err
			}
			if row.Value.Err == nil {
				continue
			}
			row.Value.Due = now
			if _, err = states.Save(ctx, j.e.store, row.Key, &row.Value, row.Version); err == nil {
				n++
			} else if assay.KindOf(err) != assay.KindConflict {
				return n, err
			}
		}
	}
	return n, nil
}

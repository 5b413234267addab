package job

import (
	"context"

	"github.com/assay/assay"
)

// Input returns the input of a queued or running key. For any other key the
// error has [assay.KindNotFound]; a dead key's input is in its dead letter.
func (j *Job[In, Out]) Input(ctx context.Context, key string) (in In, err error) {
	if err := checkKey("a job's key", key); err != nil {
		return in, err
	}
	row, err := states.Find(ctx, j.e.store, j.e.name+"/"+key)
	if err != nil {
		return in, err
	}
	if s := row.Value.State; s != Queued && s != Running {
		return in, assay.Errorf(assay.KindNotFound, "the key is neither queued nor running")
	}
	return decode[In]("the stored input", row.Value.Input)
}

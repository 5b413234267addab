package driver

import (
	"fmt"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/workflow/machine"
)

// Mail is a signal, cancellation or replay on its way to a run's machine. It is
// committed together with its cause, and deleted by the driver once it has arrived.
type Mail struct {
	Run   Run           `json:"run"`
	Event machine.Event `json:"event"`
}

// Mailbox returns the mail of the driver with a name. Each key is the run's id,
// a space and the time of posting.
func Mailbox(driver string) record.Table[Mail] {
	return record.Table[Mail]{Kind: "flow.mail." + driver, Format: 1}
}

// Post returns the write that sends e to a run.
func Post(run Run, e machine.Event) (assay.Write, error) {
	key := fmt.Sprintf("%s %020d %.8s", run.ID, time.Now().UnixNano(), assay.NewVersion())
	return Mailbox(run.Driver).Put(key, &Mail{run, e}, assay.IfAbsent)
}

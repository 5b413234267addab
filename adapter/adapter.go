// Package adapter helps to write an [assay.Provider] of your own, such as one around
// a vendor's SDK. The packages below it are ready-made models, stores and queues.
package adapter

import (
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// HTTPError classifies a failed reply of a model's server as the adapters do, and
// reads how long it asks callers to wait. It never returns nil.
//
// body may be a vendor's whole envelope, the error object inside it, or anything
// else, and header may be nil. For an error in the middle of a stream, pass the
// status 200. The result keeps the server's codes but not its message, which may
// quote the prompt or the key.
func HTTPError(status int, header http.Header, body []byte) *assay.Error {
	return wire.HTTPError(status, header, body)
}

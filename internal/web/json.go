package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// Problem is an error that is answered as RFC 9457 problem details.
type Problem struct {
	Status int
	Kind   assay.Kind
	Detail string
	// RetryAfter becomes the header of that name. A 429 always has one.
	RetryAfter time.Duration
	// Extra holds further members of the answer.
	Extra map[string]any
}

// Errorf returns a [*Problem] with the given status.
func Errorf(status int, format string, args ...any) error {
	kind := assay.StatusKind(status)
	if status == http.StatusConflict || status == http.StatusPreconditionFailed {
		kind = assay.KindConflict
	}
	return &Problem{Status: status, Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// ProblemOf returns the Problem in err's tree, or else one that follows from
// err's kind. The text of an unclassified error or a failed store is left out.
func ProblemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Problem{Status: http.StatusRequestEntityTooLarge, Kind: assay.KindInvalidInput,
			Detail: fmt.Sprintf("the request is larger than %d bytes", big.Limit)}
	}
	e := assay.Wrap(err)
	p := &Problem{
		Kind: e.Kind, RetryAfter: e.RetryAfter, Detail: strings.Replace(e.Error(), string(e.Kind)+": ", "", 1),
	}
	switch e.Kind {
	case assay.KindInvalidInput:
		p.Status = http.StatusBadRequest
	case assay.KindNotFound:
		p.Status = http.StatusNotFound
	case assay.KindConflict:
		p.Status = http.StatusConflict
	case assay.KindRateLimit, assay.KindBudget:
		p.Status = http.StatusTooManyRequests
	case assay.KindTimeout:
		p.Status = http.StatusGatewayTimeout
	case assay.KindUnavailable, assay.KindOverloaded, assay.KindCanceled:
		p.Status, p.Detail = http.StatusServiceUnavailable, "the store or a model is not available; try again"
	case assay.KindUnknown, "":
		p.Status, p.Detail = http.StatusInternalServerError, "the server failed; its log has the reason"
	default:
		p.Status = http.StatusBadGateway
	}
	return p
}

func (p *Problem) write(w http.ResponseWriter) {
	if p.RetryAfter > 0 || p.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(p.RetryAfter.Seconds())))))
	}
	body := map[string]any{
		"type": "about:blank", "title": http.StatusText(p.Status), "status": p.Status,
		"detail": p.Detail, "kind": p.Kind,
	}
	maps.Copy(body, p.Extra)
	w.Header().Del("Content-Disposition")
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(body) // A failed write means that the client left.
}

// JSON answers with v. If v cannot be encoded, nothing is written.
func JSON(w http.ResponseWriter, status int, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // A failed write means that the client left.
	return nil
}

// Decode reads the request's body, which must be one JSON value without unknown
// members, into v. An empty body leaves v as it is. Numbers that land in an
// interface are [json.Number]s.
func Decode(r *http.Request, v any) error {
	data, err := io.ReadAll(r.Body)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	dec.UseNumber()
	if err := dec.Decode(v); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return assay.Errorf(assay.KindInvalidInput, "the member %q cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		why := strings.TrimPrefix(err.Error(), "json: ")
		return assay.Errorf(assay.KindInvalidInput, "the body is not the expected JSON: %s", why)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return assay.Errorf(assay.KindInvalidInput, "the body holds more than one JSON value")
	}
	return nil
}

// Limit returns the query parameter "limit", which lies between 1 and most.
func Limit(r *http.Request, usual, most int) (int, error) {
	text := r.URL.Query().Get("limit")
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, assay.Errorf(assay.KindInvalidInput, "limit must be a number from 1 to %d", most)
	}
	return n, nil
}

// Collect returns a listing's items. An empty one is not nil, so that it encodes as a list.
func Collect[T any](all iter.Seq2[T, error]) ([]T, error) {
	items := []T{}
	for item, err := range all {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

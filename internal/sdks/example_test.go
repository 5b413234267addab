package sdks_test

import (
	"errors"
	"net/url"

	"github.com/assay/assay"
)

// The examples share these functions. Each example leaves retries to a chain, sends
// text only, and keeps the model's own temperature.

// instructions returns the system prompt with the schema, and refuses what the examples would lose.
func instructions(req *assay.Request) (string, error) {
	for _, m := range req.Messages {
		if len(req.Tools)+len(m.ToolCalls)+len(m.Images) > 0 {
			return "", assay.Errorf(assay.KindInvalidInput, "this provider takes neither tools nor images")
		}
	}
	if req.Schema == nil {
		return req.System, nil
	}
	return req.System + "\n\nAnswer with JSON that matches this schema:\n" + string(req.Schema), nil
}

// finish returns the reply, or why it is not whole. Budgets count its tokens either way.
func finish(text string, input, output int64, ending error) (*assay.Response, error) {
	usage := assay.Usage{Calls: 1, InputTokens: int(input), OutputTokens: int(output)}
	if ending != nil {
		e := assay.Wrap(ending)
		e.Usage = usage
		return nil, e
	}
	return &assay.Response{Text: text, Usage: usage}, nil
}

// connectionError makes a failed connection worth another try.
func connectionError(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok && assay.KindOf(err) == assay.KindUnknown {
		return assay.Errorf(assay.KindServer, "%w", err)
	}
	return err
}

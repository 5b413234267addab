package assaytest

import (
	"cmp"
	"net/http"
	"regexp"
	"time"

	"github.com/assay/assay"
)

// The formats follow the vendors' SDKs and not the adapters, so that they can
// contradict the adapters. internal/sdks reads each of them with its SDK.

type object = map[string]any

// format is how one API answers.
type format struct {
	// path finds the format's routes. Its first group, if it has one, is the model.
	path *regexp.Regexp
	// streams says whether the call asks for a stream, and whether the API takes it.
	streams func(r *http.Request, body *wireRequest) (stream, ok bool)

	// The vendor's finish reasons.
	stop, tools, truncated, refused string

	reply    func(c *call, resp *assay.Response, reason string) object
	envelope func(p problem, wait time.Duration) object
	// problems holds what differs from commonProblems.
	problems map[FaultKind]problem
	// codeHeader, if set, is the header that holds a problem's code.
	codeHeader string

	events  func(c *call) events
	framing framing
}

// formats lists those of the clouds first, since their paths end like others.
var formats = []*format{
	&bedrockFormat, &vertexClaudeFormat, &vertexGeminiFormat,
	&chatFormat, &responsesFormat, &anthropicFormat, &geminiFormat, &ollamaFormat,
}

func streamsByBody(_ *http.Request, body *wireRequest) (stream, ok bool) {
	return body.Stream != nil && *body.Stream, true
}

// problem is a failed status with the vendor's code and message.
type problem struct {
	status        int
	code, message string
}

func (f *format) problem(kind FaultKind) problem {
	common, ok := commonProblems[kind]
	if !ok {
		kind, common = FaultServer, commonProblems[FaultServer]
	}
	own := f.problems[kind]
	return problem{
		cmp.Or(own.status, common.status), cmp.Or(own.code, common.code), cmp.Or(own.message, common.message),
	}
}

var commonProblems = map[FaultKind]problem{
	FaultRateLimit:     {http.StatusTooManyRequests, "rate_limit_error", "Too many requests this minute."},
	FaultOverloaded:    {http.StatusServiceUnavailable, "server_is_overloaded", "The server is busy."},
	FaultServer:        {http.StatusInternalServerError, "api_error", "The server failed."},
	FaultTimeout:       {http.StatusGatewayTimeout, "timeout_error", "The work did not finish in time."},
	FaultQuota:         {http.StatusPaymentRequired, "billing_error", "No funds remain."},
	FaultAuth:          {http.StatusUnauthorized, "authentication_error", "This key is not accepted."},
	FaultModelGone:     {http.StatusNotFound, "not_found_error", "There is no such model."},
	FaultContextLength: {http.StatusBadRequest, "invalid_request_error", "The prompt is too long for this model."},
	FaultBadRequest:    {http.StatusBadRequest, "invalid_request_error", "The request is malformed."},
	FaultTemperature:   {http.StatusBadRequest, "invalid_request_error", "This model does not support temperature."},
	FaultRefused:       {http.StatusBadRequest, "content_filter", "The content filter stopped the request."},
}

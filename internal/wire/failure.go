package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// failure is a classified failure. Its note is our own text. Its message and
// codes are the server's, and reach a caller only through scrub.
type failure struct {
	kind    assay.Kind
	note    string
	message string
	codes   []string
	param   string
	status  int
	wait    time.Duration
	cause   error
}

func (f *failure) Error() string { return f.note }

// Fail returns an error for [Codec.Decode]. note must not quote the reply.
func Fail(kind assay.Kind, note string) error { return &failure{kind: kind, note: note} }

const otherAPI = "the reply is not the JSON that this API returns; check the base URL"

// OtherAPI returns the error of a reply in a format that was not asked for.
func OtherAPI() error { return Fail(assay.KindInvalidResponse, otherAPI) }

// Failed returns the error that a reply with status 200 reports.
func Failed(body []byte) error {
	return cmp.Or(embedded(body), &failure{kind: assay.KindServer, note: "the reply failed"})
}

// Stopped returns the error of a reply that did not end well, for the reason
// that the vendor gave. An empty kind stands for a reason that is not known.
func Stopped(kind assay.Kind, reason string) error {
	f := &failure{kind: cmp.Or(kind, assay.KindInvalidResponse), note: "the reply did not finish normally"}
	if kind == assay.KindTruncated {
		f.note = "the reply was cut off at MaxTokens or at the end of the context"
	}
	if reason != "" {
		f.codes = []string{reason}
	}
	return f
}

// kindByCode holds the codes that decide the kind, whatever the status.
var kindByCode = invert(map[assay.Kind]string{
	assay.KindQuota: `insufficient_quota credit_balance_exhausted billing_hard_limit_reached billing_not_active
		billing_error enforced_spend_limit_reached organization_spend_limit_exceeded project_spend_limit_exceeded
		organization_usage_limit_exceeded insufficient_credits insufficient_balance payment_required budget_exceeded
		contract_spend_limit_reached servicequotaexceededexception billing_disabled`,
	assay.KindContextLength: `context_length_exceeded exceed_context_size_error request_too_large
		string_above_max_length payload_too_large`,
	assay.KindRefused: `content_filter content_policy_violation responsibleaipolicyviolation
		invalid_prompt refusal moderation_blocked bio_policy cyber_policy`,
	assay.KindAuth: `invalid_api_key api_key_invalid api_key_expired authentication_error unauthenticated
		failed_precondition account_deactivated access_terminated unrecognizedclientexception
		expiredtokenexception invalidsignatureexception incompletesignatureexception`,
	assay.KindModelGone: `model_not_found deploymentnotfound model_decommissioned model_deprecated
		modeldeprecated model_retired unknown_model`,
	assay.KindOverloaded: `overloaded_error server_is_overloaded engine_overloaded provider_overloaded
		modelnotreadyexception`,
	assay.KindRateLimit: `slow_down`,
})

// statusByCode gives an error inside a 200 the status that it would have alone.
var statusByCode = invert(map[int]string{
	http.StatusTooManyRequests: `rate_limit_error rate_limit_exceeded resource_exhausted throttlingexception`,
	http.StatusServiceUnavailable: `unavailable unavailable_error service_unavailable_error
		serviceunavailableexception`,
	http.StatusGatewayTimeout: `timeout timeout_error deadline_exceeded modeltimeoutexception`,
	http.StatusForbidden:      `permission_error permission_denied accessdeniedexception`,
	http.StatusNotFound:       `not_found not_found_error resourcenotfoundexception`,
	http.StatusBadRequest:     `invalid_request_error invalid_argument badrequesterror validationexception`,
})

func invert[K comparable](lists map[K]string) map[string]K {
	byWord := map[string]K{}
	for key, list := range lists {
		for word := range strings.FieldsSeq(list) {
			byWord[word] = key
		}
	}
	return byWord
}

// noEndpoint is OpenRouter's 404 for a model that lacks a requested parameter.
const noEndpoint = "can handle the requested parameters"

var (
	tooLong = regexp.MustCompile(`maximum (context|prompt|model) length|(prompt|input) (is )?too long|` +
		`input token count.*exceeds|` +
		`(exceed\w*|longer than|greater than|larger than) .{0,40}context[ _](length|size|window|limit)|` +
		`context[ _](length|size|window).{0,20}exceeded|exceed_context_size|reduce the length of the messages|` +
		`input tokens exceed|too many (input |prompt )?tokens in|max_new_tokens. must be <=|` +
		`context (the )?overflows|payload size exceeds`)
	noMoney = regexp.MustCompile(`credit balance is too low|specified (\w+ )?api usage limits|` +
		`insufficient (credits|balance|funds)|` +
		`(key|budget|spend\w*|credit) (limit|cap) (is |was |has been )?(exceeded|reached)|` +
		`exceeded its (\w+ )?spending cap|credits are depleted|` +
		`out of call volume quota|budget has been exceeded|free-models-per-day|too many tokens per day|` +
		`reached your (daily|weekly|monthly) usage limit`)
	noModel = regexp.MustCompile(`not a valid model|(invalid|unknown) model\b|model identifier is invalid|` +
		`\bmodel\b \S* ?(is |was |has been )?(not found|does not exist|decommissioned|retired|deprecated|no longer)`)
	noGrammar = regexp.MustCompile(`invalid json schema|schema conversion failed|failed to parse grammar`)
	badKey    = regexp.MustCompile(`api key (not valid|expired)|(invalid|incorrect) api key|` +
		`organization (has been disabled|must be verified)`)
	blocked = regexp.MustCompile(
		`blocked by content filter|content management policy|our safety system|content exists risk`)
)

// signals are the parts of an error body that decide its kind.
type signals struct {
	failure
	number      int    // a status inside the body
	upstream    string // OpenRouter: the body of the vendor behind it
	limitSource string // OpenRouter: which allowance is spent
	moderated   bool
	quotaIDs    string // Gemini: the quotas that are used up
}

// HTTPError classifies a failed reply to a request that is not at hand. Nothing
// then tells which of the server's words quote it, so only plain codes are kept.
func HTTPError(status int, header http.Header, body []byte) *assay.Error {
	f := classify(status, header, body)
	f.message, f.codes = "", slices.DeleteFunc(f.codes, func(code string) bool { return !plainCode.MatchString(code) })
	f.status, f.wait = status, cmp.Or(RetryAfter(header), f.wait)
	return f.report("the model's server", nil, assay.Usage{Calls: 1})
}

var plainCode = regexp.MustCompile(`^[A-Za-z_]{1,64}$`)

// report turns f into the error that the caller sees. clean, if set, is applied to the server's words.
func (f *failure) report(who string, clean func(string) string, usage assay.Usage) *assay.Error {
	message, codes := f.message, strings.Join(f.codes, ", ")
	if clean != nil {
		message, codes = clean(message), clean(codes)
	}
	parts := []string{who}
	if f.status != 0 && f.status != http.StatusOK {
		parts = append(parts, fmt.Sprint("HTTP ", f.status))
	}
	if f.kind == assay.KindRefused { // A filter's message describes the page even where it does not quote it.
		parts = append(parts, "the model or its content filter declined")
	} else {
		parts = append(parts, f.note, message)
	}
	text := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	if codes != "" {
		text += " (" + codes + ")"
	}
	return &assay.Error{
		Kind: f.kind, Err: &safeError{text, f.cause},
		RetryAfter: f.wait, Status: f.status, Attempts: 1, Usage: usage,
	}
}

// safeError keeps a cause for errors.Is, and its text out of the message.
type safeError struct {
	text  string
	cause error
}

func (e *safeError) Error() string { return e.text }
func (e *safeError) Unwrap() error { return e.cause }

// classify reads a reply that is a failure. body may be anything.
func classify(status int, header http.Header, body []byte) *failure {
	var doc any
	_ = json.Unmarshal(body, &doc) // A proxy's page has only its status.
	if list, ok := doc.([]any); ok && len(list) > 0 {
		doc = list[0]
	}
	found := field(doc, "error")
	if found == nil {
		found = doc // Older vLLM has no envelope.
	}
	s := readSignals(found)
	if doc == nil && !bytes.Contains(body, []byte("<")) {
		s.message = strings.TrimSpace(string(body))
	}
	if s.message == "" {
		s.message = cmp.Or(text(doc, "message"), text(doc, "Message"))
	}
	if name := cmp.Or(header.Get("X-Amzn-Errortype"), text(doc, "__type")); name != "" {
		name, _, _ = strings.Cut(name, ":") // AWS writes "namespace#Name:address".
		s.codes = append(s.codes, name[strings.LastIndex(name, "#")+1:])
	}
	return s.decide(status)
}

// embedded returns the error inside a reply with status 200, or nil. It may
// stand at the top, in a choice, or in a stream that nobody asked for.
func embedded(body []byte) *failure {
	if !bytes.Contains(body, []byte(`"error"`)) {
		return nil
	}
	docs := slices.Values([][]byte{body})
	if !json.Valid(body) {
		docs = bytes.Lines(body)
	}
	for line := range docs {
		var doc any
		if json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &doc) != nil {
			continue
		}
		found := field(doc, "error")
		if choices, _ := field(doc, "choices").([]any); found == nil && len(choices) > 0 {
			found = field(choices[0], "error")
		}
		if found == nil && (text(doc, "object") == "error" || text(doc, "type") == "error") {
			found = doc
		}
		if s := readSignals(found); s.message != "" || s.codes != nil || s.number != 0 {
			if status, _ := field(doc, "status").(float64); status >= 400 && status < 600 { // Ollama's
				s.number = int(status)
			}
			return s.decide(http.StatusOK)
		}
	}
	return nil
}

func readSignals(e any) *signals {
	s := &signals{}
	if message, ok := e.(string); ok {
		s.message = message
		// Ollama passes on its runner's error as a string of JSON.
		var inner any
		if json.Unmarshal([]byte(message), &inner) != nil || text(inner, "error", "message") == "" {
			return s
		}
		e = field(inner, "error")
	}
	s.message, s.param = cmp.Or(text(e, "message"), text(e, "detail")), text(e, "param")
	s.upstream, s.limitSource = text(e, "metadata", "raw"), text(e, "metadata", "limit_source")
	reasons, _ := field(e, "metadata", "reasons").([]any)
	s.moderated = len(reasons) > 0
	codes := []string{
		text(e, "details", "error_code"), text(e, "innererror", "code"),
		text(e, "code"), text(e, "metadata", "error_type"),
	}
	details, _ := field(e, "details").([]any)
	for _, detail := range details {
		codes = append(codes, text(detail, "reason"))
		if seconds, ok := strings.CutSuffix(text(detail, "retryDelay"), "s"); ok {
			s.wait = duration(seconds, time.Second)
		}
		violations, _ := field(detail, "violations").([]any)
		for _, v := range violations {
			s.quotaIDs += text(v, "quotaId") + " "
		}
	}
	number, _ := field(e, "code").(float64)
	for _, code := range append(codes, text(e, "type"), text(e, "status")) {
		if n, err := strconv.Atoi(code); err == nil {
			number = float64(n)
		} else if code != "" && len(s.codes) < 8 && !slices.Contains(s.codes, code) {
			s.codes = append(s.codes, code)
		}
	}
	if number >= 400 && number < 600 {
		s.number = int(number)
	}
	return s
}

// decide gives the kind. An error that came with no failed status has the one that it names.
func (s *signals) decide(status int) *failure {
	if status < http.StatusMultipleChoices {
		status = s.number
		for _, code := range s.codes {
			status = cmp.Or(status, statusByCode[strings.ToLower(code)])
		}
		status = cmp.Or(status, http.StatusInternalServerError)
	}
	s.kind = cmp.Or(s.byCode(status), s.byPhrase(status), assay.StatusKind(status))
	switch {
	case s.kind == assay.KindNotFound:
		s.kind, s.note = assay.KindModelGone, "check the model name and the base URL"
	case s.kind == assay.KindBadRequest && (status == http.StatusConflict || status == http.StatusFailedDependency):
		s.kind = assay.KindServer // A lock that timed out at OpenAI; a model that failed behind Bedrock.
	case status/100 == 3:
		s.note = "the server redirects; use its final address as the base URL"
	}
	return &s.failure
}

// byCode comes before byPhrase, since vendors share their wording: Gemini's
// limit per minute reads like OpenAI's empty account.
func (s *signals) byCode(status int) assay.Kind {
	switch {
	case strings.Contains(s.limitSource, "in_flight"):
		return assay.KindRateLimit
	case s.limitSource != "" && (status == http.StatusPaymentRequired || status == http.StatusForbidden):
		return assay.KindQuota
	case s.moderated:
		return assay.KindRefused
	case strings.Contains(s.quotaIDs, "PerDay"):
		s.note = "the daily quota is used up"
		return assay.KindQuota
	case strings.Contains(s.quotaIDs, "PerMinute"):
		return assay.KindRateLimit
	}
	for _, code := range s.codes {
		if kind, ok := kindByCode[strings.ToLower(code)]; ok {
			return kind
		}
	}
	if status == http.StatusRequestEntityTooLarge {
		return assay.KindContextLength
	}
	return ""
}

func (s *signals) byPhrase(status int) assay.Kind {
	said := strings.ToLower(s.message + "\n" + s.upstream)
	rejected := assay.StatusKind(status) == assay.KindBadRequest
	switch {
	case status == http.StatusTooManyRequests && strings.Contains(said, "request too large"):
		return assay.KindContextLength // It exceeds the limit per minute on its own.
	case (rejected || assay.StatusKind(status) == assay.KindServer) && tooLong.MatchString(said):
		return assay.KindContextLength
	case status/100 == 4 && noMoney.MatchString(said):
		return assay.KindQuota
	case rejected && badKey.MatchString(said):
		return assay.KindAuth
	case rejected && blocked.MatchString(said):
		return assay.KindRefused
	case rejected && strings.Contains(said, "model output limit was reached"):
		return assay.KindTruncated
	case rejected && noModel.MatchString(said):
		return assay.KindModelGone
	case status == http.StatusNotFound && (strings.Contains(said, noEndpoint) || itemNamed.MatchString(said)),
		status == http.StatusInternalServerError && noGrammar.MatchString(said):
		return assay.KindBadRequest
	}
	return ""
}

// field returns the value at a path of names in decoded JSON, or nil.
func field(v any, path ...string) any {
	for _, name := range path {
		fields, _ := v.(Object)
		v = fields[name]
	}
	return v
}

func text(v any, path ...string) string {
	s, _ := field(v, path...).(string)
	return s
}

// RetryAfter returns the wait that the headers ask for, or 0.
func RetryAfter(h http.Header) time.Duration {
	wait := cmp.Or(duration(h.Get("Retry-After-Ms"), time.Millisecond),
		duration(h.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		duration(h.Get("Retry-After"), time.Second))
	until, err := http.ParseTime(h.Get("Retry-After"))
	if wait > 0 || err != nil {
		return wait
	}
	now, err := http.ParseTime(h.Get("Date")) // The server's clock may differ from ours.
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxWait)
}

// maxWait keeps sums of waits and times from overflowing.
const maxWait = 366 * 24 * time.Hour

func duration(number string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(n > 0) || math.IsInf(n, 0) {
		return 0
	}
	return time.Duration(math.Round(min(n*float64(unit), float64(maxWait))))
}

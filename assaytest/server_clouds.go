package assaytest

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"regexp"
	"strings"
	"time"
)

var bedrockFormat = func() format {
	f := anthropicFormat
	f.path = regexp.MustCompile(`/model/([^/]+)/invoke(?:-with-response-stream)?$`)
	f.streams = func(r *http.Request, body *wireRequest) (stream, ok bool) {
		suits := body.AnthropicVersion != "" && body.Model == "" && body.Stream == nil
		return strings.HasSuffix(r.URL.Path, "-stream"), suits
	}
	f.problems = map[FaultKind]problem{
		FaultRateLimit:     {code: "ThrottlingException"},
		FaultOverloaded:    {code: "ServiceUnavailableException"},
		FaultServer:        {code: "InternalServerException"},
		FaultTimeout:       {status: http.StatusRequestTimeout, code: "ModelTimeoutException"},
		FaultQuota:         {http.StatusBadRequest, "ServiceQuotaExceededException", "The account's limit is reached."},
		FaultAuth:          {status: http.StatusForbidden, code: "AccessDeniedException"},
		FaultModelGone:     {code: "ResourceNotFoundException"},
		FaultContextLength: {code: "ValidationException", message: "Input is too long for requested model."},
		FaultBadRequest:    {code: "ValidationException"},
		FaultTemperature:   {code: "ValidationException"},
	}
	f.envelope = func(p problem, _ time.Duration) object { return object{"message": p.message} }
	f.codeHeader = "X-Amzn-Errortype"
	f.events = func(c *call) events { return bedrockEvents{&anthropicEvents{c: c}} }
	f.framing = framing{"application/vnd.amazon.eventstream", bedrockFrame}
	return f
}()

type bedrockEvents struct{ *anthropicEvents }

func (bedrockEvents) failure(p problem, envelope object) event {
	return event{strings.ToLower(p.code[:1]) + p.code[1:], envelope}
}

// bedrockFrame returns a message of AWS's event stream: an exception, or a chunk
// that holds one of Anthropic's events.
func bedrockFrame(name string, payload []byte) []byte {
	var headers []byte
	header := func(name, value string) {
		const typeString = 7
		headers = append(append(headers, byte(len(name))), name...)
		headers = append(binary.BigEndian.AppendUint16(append(headers, typeString), uint16(len(value))), value...)
	}
	header(":content-type", "application/json")
	if strings.HasSuffix(name, "Exception") {
		header(":exception-type", name)
		header(":message-type", "exception")
	} else {
		header(":event-type", "chunk")
		header(":message-type", "event")
		payload, _ = json.Marshal(object{"bytes": payload})
	}
	const numbers = 4 * 4 // two lengths and two checksums
	frame := binary.BigEndian.AppendUint32(nil, uint32(numbers+len(headers)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

var billingDisabled = problem{http.StatusForbidden, "BILLING_DISABLED", "This method requires billing to be enabled."}

var vertexClaudeFormat = func() format {
	f := anthropicFormat
	f.path = regexp.MustCompile(`/publishers/anthropic/models/([^/]+):(?:raw|streamRaw)Predict$`)
	f.streams = func(r *http.Request, body *wireRequest) (stream, ok bool) {
		stream, _ = streamsByBody(r, body)
		suits := stream == strings.HasSuffix(r.URL.Path, ":streamRawPredict")
		return stream, suits && body.AnthropicVersion != "" && body.Model == ""
	}
	f.problems = map[FaultKind]problem{
		FaultOverloaded: anthropicFormat.problems[FaultOverloaded],
		FaultQuota:      billingDisabled,
	}
	// Google turns away what never reaches the model, in its own words.
	f.envelope = func(p problem, wait time.Duration) object {
		if p.status > http.StatusBadRequest && p.status < http.StatusInternalServerError {
			return googleEnvelope(p, wait)
		}
		return anthropicEnvelope(p, wait)
	}
	return f
}()

var vertexGeminiFormat = func() format {
	f := geminiFormat
	f.path = regexp.MustCompile(`/publishers/google/models/([^/]+):(?:generate|streamGenerate)Content$`)
	f.problems = map[FaultKind]problem{
		FaultContextLength: geminiFormat.problems[FaultContextLength],
		FaultQuota:         billingDisabled,
	}
	return f
}()

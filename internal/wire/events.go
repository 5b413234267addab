package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"

	"github.com/assay/assay"
)

// Done is the data of the last event of a Chat Completions stream.
const Done = "[DONE]"

// otherField matches the lines of a server-sent event that say nothing to us, comments included.
var otherField = regexp.MustCompile(`^[\w-]*(:|$)`)

// events returns a function that gives the data of the next server-sent event, valid
// until its next call. JSON without "data:" is an event too: Ollama sends nothing else,
// and Gemini sends its errors so. More than limit bytes without an event are [bufio.ErrTooLong].
// Any other line is an error, since it may be what is left of some text.
func events(r io.Reader, limit int, onlyJSON bool) func() ([]byte, error) {
	limit = max(limit, bufio.MaxScanTokenSize) // The limit is meant for the reply, not for what surrounds it.
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, limit)
	var data []byte
	return func() ([]byte, error) {
		data = data[:0]
		for read, bare := 0, false; lines.Scan(); {
			line := lines.Bytes()
			if read += len(line) + 1; read > limit {
				return nil, bufio.ErrTooLong
			}
			rest, isData := bytes.CutPrefix(line, []byte("data:"))
			switch {
			case len(line) == 0:
				if event := bytes.TrimSpace(data); len(event) > 0 {
					return event, nil
				}
			case bare:
				data = append(data, line...)
			case isData && !onlyJSON:
				data = append(append(data, rest...), '\n')
			case line[0] == '{' && len(data) == 0:
				if json.Valid(line) {
					return line, nil
				}
				data, bare = append(data, line...), true
			case onlyJSON || !otherField.Match(line):
				return nil, OtherAPI()
			}
		}
		// The last event may lack its blank line, but half an event is none.
		if event := bytes.TrimSpace(data); json.Valid(event) || string(event) == Done {
			return event, nil
		}
		return nil, cmp.Or(lines.Err(), io.EOF)
	}
}

// A frame of an AWS event stream begins with its length, that of its headers and a
// checksum of the two. It ends with a checksum of all.
const (
	checksumSize = 4
	preludeSize  = 8 + checksumSize
)

const damagedFrame = "a frame of the event stream is damaged"

// frames is [events] for an AWS event stream, whose chunks each hold one event of the model's own format.
func frames(r io.Reader, limit int) func() ([]byte, error) {
	return func() ([]byte, error) {
		headers, payload, err := readFrame(r, max(limit, bufio.MaxScanTokenSize))
		switch {
		case err != nil:
			return nil, err
		case headers[":message-type"] != "event":
			name := http.Header{"X-Amzn-Errortype": {cmp.Or(headers[":exception-type"], headers[":error-code"])}}
			if len(payload) == 0 {
				payload = []byte(headers[":error-message"])
			}
			return nil, classify(http.StatusOK, name, payload)
		case headers[":event-type"] != "chunk":
			return []byte("{}"), nil
		}
		var chunk struct{ Bytes []byte }
		if err := json.Unmarshal(payload, &chunk); err != nil {
			return nil, undecodable(err)
		}
		return chunk.Bytes, nil
	}
}

func readFrame(r io.Reader, limit int) (headers map[string]string, payload []byte, err error) {
	frame := make([]byte, preludeSize)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, nil, err
	}
	size, headerSize := int64(binary.BigEndian.Uint32(frame)), int64(binary.BigEndian.Uint32(frame[4:]))
	if !checksumHolds(frame) || size < preludeSize+headerSize+checksumSize {
		return nil, nil, Fail(assay.KindServer, damagedFrame)
	}
	if size > int64(limit) {
		return nil, nil, bufio.ErrTooLong
	}
	frame = append(frame, make([]byte, size-preludeSize)...)
	if _, err := io.ReadFull(r, frame[preludeSize:]); err != nil {
		return nil, nil, err
	}
	headers = frameHeaders(frame[preludeSize:][:headerSize])
	if !checksumHolds(frame) || headers == nil {
		return nil, nil, Fail(assay.KindServer, damagedFrame)
	}
	return headers, frame[preludeSize+headerSize : size-checksumSize], nil
}

func checksumHolds(data []byte) bool {
	end := len(data) - checksumSize
	return crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:])
}

// valueSizes holds the size of a header's value by its type; -1 means that two bytes give it.
var valueSizes = [...]int{0, 0, 1, 2, 4, 8, -1, -1, 8, 16}

// frameHeaders returns the headers in data, or nil if they are malformed.
func frameHeaders(data []byte) map[string]string {
	headers := map[string]string{}
	for len(data) > 0 {
		typeAt := 1 + int(data[0])
		if typeAt >= len(data) || int(data[typeAt]) >= len(valueSizes) {
			return nil
		}
		name, size, rest := data[1:typeAt], valueSizes[data[typeAt]], data[typeAt+1:]
		if size < 0 && len(rest) >= 2 {
			size, rest = int(binary.BigEndian.Uint16(rest)), rest[2:]
		}
		if size < 0 || size > len(rest) {
			return nil
		}
		headers[string(name)], data = string(rest[:size]), rest[size:]
	}
	return headers
}

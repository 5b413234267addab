package admin

import (
	"regexp"
	"strings"

	"github.com/assay/assay/internal/web"
)

// newMessages returns the translator of errors, whose formats are in pages/errors.yaml.
func newMessages() (*web.Messages, error) {
	var formats map[string]string
	if err := readWords("errors", &formats); err != nil {
		return nil, err
	}
	return web.NewMessages(formats), nil
}

var stageAndKind = regexp.MustCompile(`^([\w/-]+: )?[a-z_]+: (https?://\S+: )?`)

// cause returns an error's text in the view's language, without the stage, kind and
// address in front, for a place that shows those already.
func (v *view) cause(text string) string {
	return v.message(strings.TrimSpace(stageAndKind.ReplaceAllString(text, "")))
}

func (v *view) message(text string) string { return v.messages.In(v.language, text) }

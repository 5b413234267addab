package admin

import (
	"regexp"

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

// bare returns an error's text without the stage, kind and address in front, for a
// place that shows those already.
func bare(text string) string { return stageAndKind.ReplaceAllString(text, "") }

func (v *view) cause(text string) string { return v.message(bare(text)) }

func (v *view) message(text string) string { return v.messages.In(v.language, text) }

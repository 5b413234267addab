package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/pattern"
)

var (
	isVariableName = pattern.Short(`^[\pL\pN_-]+$`, 60)
	// variable matches a template's variable, with its name, or an escaped brace.
	variable = regexp.MustCompile(`\\\{|\{([\pL\pN_.-]+)\}`)
	heading  = regexp.MustCompile(`^(#{1,6})\s`)

	markup     = regexp.MustCompile("[\\\\`*_\\[\\]()<>&#|!~{}\"']|^[-+=:]")
	listNumber = regexp.MustCompile(`^(\d+)\.( |$)`)
	plainURL   = regexp.MustCompile("^(?i:https?)://[^\\s\\pC<>|\\\\`\"]+$")
	plainEmail = regexp.MustCompile(`^[a-zA-Z0-9._+-]+@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)+$`)
	safeTarget = regexp.MustCompile(`^(?i:https?://|mailto:)`)
)

// escape returns Markdown that shows s as it is, on one line.
func escape(s string) string {
	s = markup.ReplaceAllString(strings.Join(strings.Fields(s), " "), `\$0`)
	return listNumber.ReplaceAllString(s, `$1\.$2`)
}

// view is a profile on its way through a template.
type view struct {
	Category
	profile Published
	german  bool
}

// render fills in a category's template. Values are escaped and put in once, so
// they never become markup or variables.
func render(cat Category, p Published) string {
	v := view{cat, p, strings.HasPrefix(strings.ToLower(cat.Language), "de")}
	var lines []string
	for line := range strings.Lines(cmp.Or(strings.TrimSpace(cat.Template), defaultTemplate(cat))) {
		line = strings.TrimRight(line, "\r\n")
		variables, filled := 0, 0
		out := variable.ReplaceAllStringFunc(line, func(m string) string {
			if m[0] == '\\' {
				return m
			}
			value := v.value(m[1:len(m)-1], m == strings.TrimSpace(line))
			if variables++; value != "" {
				filled++
			}
			return value
		})
		if variables == 0 || filled > 0 {
			lines = append(lines, strings.Split(out, "\n")...)
		}
	}
	return tidy(lines)
}

func defaultTemplate(cat Category) string {
	template := "{group.}\n" // The fields without a group.
	for _, g := range cat.Groups {
		template += "\n## " + escape(cmp.Or(g.Title, g.Name)) + "\n\n{group." + g.Name + "}\n"
	}
	return template
}

// tidy drops repeated blank lines, and headings with nothing below them.
func tidy(lines []string) string {
	var kept []string
	next := 1 // The level of the heading that follows directly, or 7 if text does.
	for _, line := range slices.Backward(lines) {
		switch m := heading.FindStringSubmatch(line); {
		case strings.TrimSpace(line) == "":
			if len(kept) == 0 || kept[len(kept)-1] == "" {
				continue
			}
			line = ""
		case m == nil:
			next = 7
		case len(m[1]) >= next && len(m[1]) > 1:
			continue
		default:
			next = len(m[1])
		}
		kept = append(kept, line)
	}
	slices.Reverse(kept)
	return strings.TrimLeft(strings.Join(kept, "\n"), "\n") + "\n"
}

// value returns the Markdown of a variable. A list alone on its line has bullets.
func (v view) value(name string, alone bool) string {
	switch name {
	case "profile.title":
		return escape(v.profile.Title)
	case "profile.url":
		return v.show("url", v.profile.URL)
	case "profile.date":
		return v.show("date", v.profile.Checked.Format(time.DateOnly))
	}
	if group, ok := strings.CutPrefix(name, "group."); ok {
		return v.group(group)
	}
	i := slices.IndexFunc(v.profile.Fields, func(f PublishedField) bool { return f.Name == name })
	if i < 0 {
		return ""
	}
	return v.field(v.profile.Fields[i], alone)
}

func (v view) field(f PublishedField, bullets bool) string {
	if bullets && f.Value[0] == '[' {
		return "- " + v.join(f, "\n- ")
	}
	return v.join(f, ", ")
}

func (v view) join(f PublishedField, separator string) string {
	shown := make([]string, len(f.Texts))
	for i, s := range f.Texts {
		shown[i] = v.show(f.Type, s)
	}
	return strings.Join(shown, separator)
}

// show returns the Markdown of one value of a type.
func (v view) show(kind, s string) string {
	switch {
	case kind == "url" && plainURL.MatchString(s), kind == "email" && plainEmail.MatchString(s):
		return "<" + s + ">"
	case kind == "boolean" && v.german:
		s = cmp.Or(map[string]string{"true": "ja", "false": "nein"}[s], s)
	case kind == "boolean":
		s = cmp.Or(map[string]string{"true": "yes", "false": "no"}[s], s)
	case kind == "date" && v.german:
		if t, err := time.Parse(time.DateOnly, s); err == nil {
			s = t.Format("02.01.2006")
		}
	}
	return escape(s)
}

func (v view) group(name string) string {
	display := DisplayTable
	if i := slices.IndexFunc(v.Groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		display = cmp.Or(v.Groups[i].Display, display)
	}
	var blocks []string
	for _, f := range v.profile.Fields {
		if f.Group != name {
			continue
		}
		switch label := escape(f.Label); display {
		case DisplayTable:
			blocks = append(blocks, "| **"+label+"** | "+v.join(f, ", ")+" |")
		case DisplayList:
			blocks = append(blocks, "**"+label+"**\n\n- "+v.join(f, "\n- ")+"\n")
		case DisplayText:
			blocks = append(blocks, "### "+label+"\n\n"+v.field(f, true)+"\n")
		case DisplayTags:
			blocks = append(blocks, "**"+label+":** "+v.join(f, " · ")+"\n")
		}
	}
	if len(blocks) == 0 {
		return ""
	}
	if display == DisplayTable {
		blocks = slices.Insert(blocks, 0, "| | |", "| --- | --- |")
	}
	return "\n" + strings.Join(blocks, "\n") + "\n"
}

// emptyHead is the header of a group's table, which Markdown cannot leave out.
const emptyHead = "<thead>\n<tr>\n<th></th>\n<th></th>\n</tr>\n</thead>\n"

// toHTML renders Markdown without raw HTML. Images, and links to anything but the
// web or a mailbox, give way to their text: a template may put a value there.
func toHTML(markdown string) (string, error) {
	md, source := goldmark.New(goldmark.WithExtensions(extension.Table)), []byte(markdown)
	root := md.Parser().Parse(text.NewReader(source))
	var unsafe []ast.Node
	err := ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		safe := true
		switch n := n.(type) {
		case *ast.Image:
			safe = false
		case *ast.Link:
			safe = safeTarget.Match(n.Destination)
		case *ast.AutoLink:
			safe = n.AutoLinkType == ast.AutoLinkEmail || safeTarget.Match(n.URL(source))
		}
		if entering && !safe {
			unsafe = append(unsafe, n)
		}
		return ast.WalkContinue, nil
	})
	for _, n := range unsafe {
		parent := n.Parent()
		if link, ok := n.(*ast.AutoLink); ok {
			parent.InsertBefore(parent, n, ast.NewString(link.Label(source)))
		}
		for n.FirstChild() != nil {
			parent.InsertBefore(parent, n, n.FirstChild())
		}
		parent.RemoveChild(parent, n)
	}
	var out strings.Builder
	if err = cmp.Or(err, md.Renderer().Render(&out, source, root)); err != nil {
		return "", assay.Wrap(err)
	}
	return strings.ReplaceAll(out.String(), emptyHead, ""), nil
}

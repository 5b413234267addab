package catalog

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/datafile"
	"github.com/assay/assay/internal/input/pattern"
	"github.com/assay/assay/internal/input/textenc"
)

const (
	maxCategoryBytes = 1 << 20
	maxFields        = 250
)

var (
	categoryName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	isPromptID   = pattern.Short(`^[\pL\pN_][\pL\pN_. -]*$`, 128)
	languageTag  = regexp.MustCompile(`^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*$`)
)

//go:embed categories/*.yaml
var readyFiles embed.FS

// ReadyCategories returns the categories that ship with the package:
// "forschungsprojekt" (20 fields) and "leitlinie" in German, "initiative" and
// "service" in English. Save one to use it.
func ReadyCategories() []Category {
	var all []Category
	files, _ := readyFiles.ReadDir("categories") // The files are embedded, and a test reads each.
	for _, file := range files {
		data, _ := readyFiles.ReadFile("categories/" + file.Name())
		if cat, err := ParseCategory(data); err == nil {
			all = append(all, cat)
		}
	}
	return all
}

// ParseCategory reads and checks a category in YAML or JSON, of at most 1 MiB. An
// unknown key is an error that names its line.
func ParseCategory(data []byte) (Category, error) {
	if len(data) > maxCategoryBytes {
		return Category{}, invalidf("a category file has at most %d bytes", maxCategoryBytes)
	}
	text, err := textenc.Decode(data)
	if err != nil {
		return Category{}, invalidf("%w", err)
	}
	var c Category
	file, err := datafile.Parse(norm.NFC.String(text))
	if err == nil {
		err = datafile.Decode(file, &c, "category")
	}
	if err != nil {
		return Category{}, invalidf("%w", err)
	}
	return c, c.Validate()
}

// Export returns the category as the YAML that [ParseCategory] reads, with the
// text of its prompts and without what changes from store to store.
func (c Category) Export() ([]byte, error) {
	c.Prompts = maps.Clone(c.Prompts)
	maps.DeleteFunc(c.Prompts, func(field, id string) bool { return id == c.Name+"."+field })
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(c), enc.Close()); err != nil {
		return nil, invalidf("%w", err)
	}
	return out.Bytes(), nil
}

// Validate reports every fault of the category: in its fields, in the groups and
// fields that it refers to, and in its template's variables.
func (c Category) Validate() error {
	var faults []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	check(categoryName.MatchString(c.Name),
		"the name %q must be 1 to 64 lower-case letters, digits, hyphens and underscores", c.Name)
	check(c.Language == "" || languageTag.MatchString(c.Language),
		`the language %q must be a code such as "de"`, c.Language)
	check(len(c.Fields) <= maxFields, "a category has at most %d fields", maxFields)
	faults = append(faults, c.Fields.Validate(), c.Selectors.Validate())
	variables := map[string]bool{"profile.title": true, "profile.url": true, "profile.date": true, "group.": true}
	for _, g := range c.Groups {
		check(isVariableName(g.Name), "the group name %q must be letters, digits, hyphens and underscores", g.Name)
		check(!variables["group."+g.Name], "the group %q stands twice", g.Name)
		check(slices.Contains([]Display{"", DisplayTable, DisplayList, DisplayText, DisplayTags}, g.Display),
			"the group %q has the display %q: use table, list, text or tags", g.Name, g.Display)
		variables["group."+g.Name] = true
	}
	for _, f := range c.Fields {
		check(f.Name == "" || isVariableName(f.Name),
			"the field name %q must be up to 60 letters, digits, hyphens and underscores", f.Name)
		check(f.Group == "" || variables["group."+f.Group],
			"the field %q is in the group %q, which is not among the groups", f.Name, f.Group)
		id := c.Prompts[f.Name]
		check(id == "" || isPromptID(id),
			"the prompt id %q must be up to 128 letters, digits, dots, hyphens and underscores", id)
		variables[f.Name] = true
	}
	for _, name := range []string{c.TitleField, c.SummaryField} {
		_, known := fieldNamed(c.Fields, name)
		check(name == "" || known, "the title or summary field %q is not among the fields", name)
	}
	for _, m := range variable.FindAllStringSubmatch(c.Template, -1) {
		check(m[1] == "" || variables[m[1]],
			`the template's variable %s is no field or group: write \%s for the text itself`, m[0], m[0])
	}
	if err := errors.Join(faults...); err != nil {
		return invalidf("%w", err)
	}
	return nil
}

// Active returns the fields outside inactive groups, without their dependencies
// on the others.
func (c Category) Active() extract.Fields {
	inactive := c.inactive()
	isInactive := func(name string) bool { return slices.Contains(inactive, name) }
	var active extract.Fields
	for _, f := range c.Fields {
		if !isInactive(f.Name) {
			f.DependsOn = slices.DeleteFunc(slices.Clone(f.DependsOn), isInactive)
			active = append(active, f)
		}
	}
	return active
}

func (c Category) inactive() (names []string) {
	for _, f := range c.Fields {
		if slices.ContainsFunc(c.Groups, func(g Group) bool { return g.Inactive && g.Name == f.Group }) {
			names = append(names, f.Name)
		}
	}
	return names
}

func (c Category) titleField() string {
	if c.TitleField == "" && len(c.Fields) > 0 {
		return c.Fields[0].Name
	}
	return c.TitleField
}

func (c Category) promptOf(field string) string { return cmp.Or(c.Prompts[field], c.Name+"."+field) }

func fieldNamed(fields extract.Fields, name string) (extract.Field, bool) {
	if i := slices.IndexFunc(fields, func(f extract.Field) bool { return f.Name == name }); i >= 0 {
		return fields[i], true
	}
	return extract.Field{}, false
}

package admin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

type object = map[string]any

// api is a set of operations. Its OpenAPI description is derived from them and
// from their Go types, so the two cannot drift apart.
type api struct {
	title, about  string
	authenticated bool
	operations    []operation
}

// withDescription returns the operations and one more, which serves their description.
func (a api) withDescription(address string) []operation {
	var description object
	a.operations = append(a.operations, operation{
		route: "GET " + address, id: "getDescription", summary: "This description", out: reflect.TypeFor[object](),
		handle: func(w http.ResponseWriter, _ *http.Request) error { return web.JSON(w, http.StatusOK, description) },
	})
	description = a.describe("./" + strings.Repeat("../", strings.Count(address, "/")-1))
	return a.operations
}

// problem is the form of every error.
type problem struct {
	Type   string     `json:"type"`
	Title  string     `json:"title"`
	Status int        `json:"status"`
	Detail string     `json:"detail"`
	Kind   assay.Kind `json:"kind" doc:"Such as invalid_input, not_found or conflict."`
}

// failure is the JSON form of an [assay.Error], without its details.
type failure struct {
	Kind    assay.Kind `json:"kind"`
	Message string     `json:"message"`
	Stage   string     `json:"stage,omitempty"`
}

func (a api) describe(root string) object {
	types, paths := schemas{}, map[string]object{}
	for _, o := range a.operations {
		method, address, _ := strings.Cut(o.route, " ")
		if paths[address] == nil {
			paths[address] = object{}
		}
		paths[address][strings.ToLower(method)] = o.describe(address, types)
	}
	components := object{"schemas": types, "responses": object{"Problem": object{
		"description": "Problem details (RFC 9457).",
		"content":     content("application/problem+json", types.of(reflect.TypeFor[problem]())),
	}}}
	security := []object{}
	if a.authenticated {
		security = append(security, object{"host": []string{}})
		components["securitySchemes"] = object{"host": object{
			"type": "http", "scheme": "bearer",
			"description": "The token that `assay serve` prints. A host may authenticate in any other way.",
		}}
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": a.title, "description": a.about, "version": "1"},
		"servers": []object{{"url": root}}, "security": security, "paths": paths, "components": components,
	}
}

func content(media string, schema object) object { return object{media: object{"schema": schema}} }

func (o operation) describe(address string, types schemas) object {
	text := object{"type": "string"}
	responses := object{"default": object{"$ref": "#/components/responses/Problem"}}
	switch {
	case o.media != "":
		responses["200"] = object{"description": "Success.", "content": content(o.media, text)}
	case o.out == reflect.TypeFor[none]():
		responses["204"] = object{"description": "Success."}
	default:
		responses["200"] = object{"description": "Success.", "content": content("application/json", types.of(o.out))}
	}
	d := object{"operationId": o.id, "summary": o.summary, "responses": responses}
	switch o.in {
	case nil, reflect.TypeFor[none]():
	case reflect.TypeFor[upload]():
		file := object{"type": "string", "format": "binary"}
		d["requestBody"] = object{"required": true, "content": content("application/octet-stream", file)}
	default:
		d["requestBody"] = object{"required": true, "content": content("application/json", types.of(o.in))}
	}
	var params []object
	for segment := range strings.SplitSeq(address, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			params = append(params, object{"name": name, "in": "path", "required": true, "schema": text})
		}
	}
	for _, p := range o.params {
		name, meaning, _ := strings.Cut(p, ": ")
		kind := "string"
		if slices.Contains([]string{"limit", "from", "to"}, name) {
			kind = "integer"
		} else if strings.HasPrefix(meaning, "Whether") {
			kind = "boolean"
		}
		params = append(params, object{
			"name": name, "in": "query", "required": strings.HasSuffix(meaning, "Required."),
			"description": meaning, "schema": object{"type": kind},
		})
	}
	if params != nil {
		d["parameters"] = params
	}
	return d
}

// schemas holds the JSON Schemas of named structs.
type schemas map[string]object

// of returns the schema of what encoding/json makes of t.
func (s schemas) of(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return object{}
	case reflect.TypeFor[assay.Error]():
		return s.of(reflect.TypeFor[failure]())
	case reflect.TypeFor[catalog.SourceStatus]():
		return object{"type": "string", "enum": sourceStatuses()}
	case reflect.TypeFor[catalog.Action]():
		return object{"type": "string", "enum": []catalog.Action{catalog.Accept, catalog.Edit, catalog.Reject}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem())
	case reflect.String:
		return object{"type": "string"}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float32, reflect.Float64:
		return object{"type": "number"}
	case reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Struct:
		name := schemaName(t)
		if s[name] == nil {
			s[name] = object{"type": "object"} // First, since a type may hold itself.
			s.addMembers(s[name], t)
		}
		return object{"$ref": "#/components/schemas/" + name}
	}
	return object{"type": "integer"}
}

func (s schemas) addMembers(schema object, t reflect.Type) {
	members, required := object{}, []string{}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous || !f.IsExported() || name == "-" {
			continue
		}
		name = cmp.Or(name, f.Name)
		member := s.of(f.Type)
		if !strings.Contains(options, "omit") {
			required = append(required, name)
			if slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, f.Type.Kind()) &&
				len(member) > 0 {
				member = object{"anyOf": []object{member, {"type": "null"}}}
			}
		}
		if doc := f.Tag.Get("doc"); doc != "" {
			member["description"] = doc
		}
		members[name] = member
	}
	schema["properties"], schema["required"] = members, required
}

// schemaName gives "Source" for catalog.Source, "SourceList" for a list of them,
// and "DlqReport" for a type of another package.
func schemaName(t reflect.Type) string {
	if strings.HasPrefix(t.Name(), "list[") {
		return schemaName(t.Field(0).Type.Elem()) + "List"
	}
	title := func(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
	if pkg := path.Base(t.PkgPath()); !slices.Contains([]string{"assay", "catalog", "review", "admin"}, pkg) {
		return title(pkg) + t.Name()
	}
	return title(t.Name())
}

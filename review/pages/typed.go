package pages

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/internal/web"
)

// fieldType says how a field is shown and typed.
type fieldType string

const (
	typeText    fieldType = "string"
	typeNumber  fieldType = "number"
	typeInteger fieldType = "integer"
	typeDecimal fieldType = "decimal"
	typeDate    fieldType = "date"
	typeBoolean fieldType = "boolean"
	typeObject  fieldType = "object"
	typeList    fieldType = "list"
	typeJSON    fieldType = "json" // whatever has no simpler form
)

// hints say what is wrong with a text that has no reading.
var hints = map[fieldType]string{
	typeNumber:  "is no number; type it like 1,234.50",
	typeDecimal: "is no number; type it like 1,234.50",
	typeInteger: "is no whole number",
	typeDate:    "is no date; type it like 31/12/2031",
	typeBoolean: "is neither yes nor no",
	typeJSON:    "is not JSON",
}

// typeOf returns the type that a schema gives a place or, if it allows several, the type of its value.
func typeOf(v *jsoncheck.Value, shape *jsoncheck.Shape) fieldType {
	kinds, format := jsoncheck.Any, ""
	if shape = shape.Sole(); shape != nil {
		kinds, format = shape.Kinds&^jsoncheck.Null, shape.Format
	}
	switch {
	case format == "date" || format == jsoncheck.FormatDay:
		return typeDate
	case format == jsoncheck.FormatDecimal && kinds&jsoncheck.String != 0:
		return typeDecimal
	case kinds == jsoncheck.Integer:
		return typeInteger
	case kinds&^jsoncheck.Integer == jsoncheck.Number:
		return typeNumber
	case kinds == jsoncheck.Bool:
		return typeBoolean
	case kinds == jsoncheck.String || v.Is(jsoncheck.String):
		return typeText
	case kinds == jsoncheck.Array || v.Is(jsoncheck.Array):
		return typeList
	case kinds == jsoncheck.Object && len(shape.Props) > 0:
		return typeObject
	}
	return typeJSON
}

func typeAt(path string, v *jsoncheck.Value, shape *jsoncheck.Shape) fieldType {
	for _, step := range strings.Split(path, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && typeOf(v, shape) == typeList {
			items := v.Elements()
			if v, shape = nil, shape.Sole().Item(i); i < len(items) {
				v = &items[i]
			}
			continue
		}
		key := strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		shape, _ = shape.Sole().Member(key)
		v = v.Member(key)
	}
	return typeOf(v, shape)
}

// show returns a value as a person of that language writes it.
func show(kind fieldType, v *jsoncheck.Value, lang string) string {
	switch {
	case v == nil || v.Is(jsoncheck.Null):
		return ""
	case kind == typeJSON || v.Is(jsoncheck.Object|jsoncheck.Array):
		return string(v.Append(nil))
	case kind == typeDate:
		if day, err := time.Parse(time.DateOnly, v.Text); err == nil && lang == web.German {
			return day.Format("02.01.2006")
		} else if err == nil {
			return day.Format("2 Jan 2006")
		}
	case (kind == typeNumber || kind == typeDecimal) && lang == web.German:
		return strings.Replace(v.Text, ".", ",", 1)
	}
	return v.Text
}

// read returns the values that a text may mean. lang is that of the person who typed it, or "" if nobody did.
func read(kind fieldType, text, lang string) (readings []*jsoncheck.Value) {
	if text = strings.TrimSpace(text); text == "" {
		return []*jsoncheck.Value{{Kind: jsoncheck.Null, Text: "null"}}
	}
	switch kind {
	case typeText:
		return []*jsoncheck.Value{jsoncheck.Text(text)}
	case typeDate:
		for _, date := range dates(text, lang) {
			readings = append(readings, jsoncheck.Text(date))
		}
	case typeNumber, typeInteger, typeDecimal:
		for _, number := range numbers(text, lang) {
			if kind == typeDecimal {
				readings = append(readings, jsoncheck.Text(number))
			} else if whole, ok := jsoncheck.Whole(number); kind == typeInteger && ok {
				readings = append(readings, jsoncheck.Parse(whole))
			} else if kind == typeNumber {
				readings = append(readings, jsoncheck.Parse(number))
			}
		}
	case typeBoolean:
		word := strings.ToLower(text)
		yes := slices.Contains([]string{"true", "yes", "ja"}, word)
		if yes || slices.Contains([]string{"false", "no", "nein"}, word) {
			readings = append(readings, jsoncheck.Parse(strconv.FormatBool(yes)))
		}
	default:
		if json.Valid([]byte(text)) {
			readings = append(readings, jsoncheck.Parse(text))
		}
	}
	return readings
}

// dates reads a date. Germans and Britons both put the day first, and a document may not.
func dates(text, lang string) []string {
	date, eitherOrder, _ := mention.Day(strings.TrimRight(text, ".,;"))
	day, err := time.Parse(time.DateOnly, date)
	switch {
	case err != nil:
		return nil
	case eitherOrder && lang == "":
		return []string{date, fmt.Sprintf("%04d-%02d-%02d", day.Year(), day.Day(), day.Month())}
	}
	return []string{date}
}

// numbers reads an amount, with any sign and currency. "1.190" is a thousand and more
// to a German, and "1,190" to a Briton. The other mark is left with both its
// readings, since people type what they see in a document of the other kind.
func numbers(text, lang string) []string {
	found := mention.Read(text, mention.Locale{}).Mentions(mention.Number)
	if len(found) != 1 || strings.Trim(text[:found[0].Start]+text[found[0].End:], " .,;") != "" {
		return nil
	}
	m := found[0]
	figures := text[m.Figures.Start:m.Figures.End]
	readings := spelling.Number(figures)
	value, negative := strings.CutPrefix(m.Value, "-")
	asWritten := slices.ContainsFunc(readings, func(r string) bool {
		return jsoncheck.Parse(r).Equal(jsoncheck.Parse(value))
	})
	switch group := map[string]string{web.German: ".", web.English: ","}[lang]; {
	case !asWritten && m.Doubt == "": // It has a scale, or is in words.
		readings = []string{value}
	case !asWritten || len(readings) == 1 && m.Doubt != "":
		return nil
	case len(readings) > 1 && group != "" && strings.Contains(figures, group):
		readings = []string{strings.ReplaceAll(figures, group, "")}
	}
	for i := 0; negative && i < len(readings); i++ {
		readings[i] = "-" + readings[i]
	}
	return readings
}

package wire

import "regexp"

// Dialect is the part of JSON Schema that a vendor enforces while it generates.
// A zero limit is no limit.
type Dialect struct {
	// Closed means that every value needs a type, and every object a fixed list
	// of properties.
	Closed bool
	// AllRequired turns an optional property into a required one that may be null.
	AllRequired bool
	// ObjectRoot wraps any other root in an object.
	ObjectRoot bool
	// Ordering lists the order of properties in "propertyOrdering".
	Ordering          bool
	Recursion, Tuples bool
	// Keywords and Formats are the constraints that stay, set apart by spaces.
	// The others move into the description.
	Keywords, Formats string
	// PlainPatterns keeps the patterns that [plainPattern] matches.
	PlainPatterns bool
	// MaxCount is the largest minItems or maxItems that stays.
	MaxCount int

	MaxProperties, MaxDepth, MaxEnumValues, MaxChars, MaxOptional, MaxUnions int
}

const (
	bounds        = "minimum maximum minItems maxItems"
	commonFormats = "date-time time date duration email hostname ipv4 ipv6 uuid"
)

// plainPattern matches the patterns that llama.cpp's grammar holds faithfully:
// anchored ones of literals, groups, small counts and simple classes. It fails on
// \d and the like, and with "." or [^x] it lets a quote mark break the JSON.
var plainPattern = regexp.MustCompile(`^\^(\(*(` +
	`[\pL\d ,'/&#:@_-]|\\[.+()]|\)|\[([a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[\pL\d .,'/&#:@_+()])+-?\]` +
	`)([?*+]|\{\d\d?(,\d\d?)?\})?)+\$$`)

// The dialects. Treat them as constants.
var (
	OpenAI = Dialect{
		Closed: true, AllRequired: true, ObjectRoot: true, Recursion: true,
		Keywords: bounds + " exclusiveMinimum exclusiveMaximum multipleOf pattern", Formats: commonFormats,
		MaxProperties: 5000, MaxDepth: 10, MaxEnumValues: 1000, MaxChars: 120_000,
	}
	// Azure has the limits that it documents, which are OpenAI's earlier ones.
	Azure = Dialect{
		Closed: true, AllRequired: true, ObjectRoot: true, Recursion: true,
		MaxProperties: 100, MaxDepth: 5, MaxEnumValues: 500, MaxChars: 15_000,
	}
	// Compatible is what OpenAI, llama.cpp and vLLM all accept in strict mode.
	// llama.cpp fails on many patterns, and on long repetitions.
	Compatible = Dialect{
		Closed: true, AllRequired: true, ObjectRoot: true, Recursion: true,
		Keywords: bounds, Formats: "date-time time date uuid", MaxCount: 200,
		MaxProperties: 5000, MaxDepth: 10, MaxEnumValues: 1000, MaxChars: 120_000,
	}
	// Grammar is for servers that compile a grammar, which can hold open objects.
	Grammar = Dialect{
		Recursion: true, Tuples: true, PlainPatterns: true, Keywords: bounds,
		Formats: Compatible.Formats, MaxCount: Compatible.MaxCount,
	}
	Anthropic = Dialect{
		Closed: true, ObjectRoot: true, Keywords: "minItems", Formats: commonFormats + " uri", MaxCount: 1,
		MaxOptional: 24, MaxUnions: 16,
	}
	// Gemini allows only some cycles, and is given none. It fails on large counts of items.
	Gemini = Dialect{Ordering: true, Tuples: true, Keywords: "minimum maximum", Formats: "date-time time date"}
)

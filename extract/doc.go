// Package extract turns a document into a typed value, with evidence and a
// confidence for every field.
//
// Describe the value as a Go struct ([New]), a JSON Schema ([NewSchema]) or
// fields from a YAML or JSON file ([ParseFields], [NewFields]). [NewRules] fills
// the same value without a model.
//
//	projects, err := extract.New[Project](model, nil)
//	res, err := projects.Extract(ctx, doc)
//	if lead := res.Fields["/lead"]; lead.Accepted {
//		fmt.Println(*res.Value.Lead, lead.Quote, lead.URL)
//	}
//
// # What happens to a field
//
// Phase one asks for a batch of fields, with a quote and a confidence for each
// value. The reply is repaired where it has exactly one reading (see [Parse]) and
// checked against the schema, and bad fields are asked for again on their own.
// Code then finds each quote in the source and checks that it states the value.
// Phase two is a second call, on another model if you wish, that judges and
// cleans each value. A value is accepted if its evidence holds and the lower of
// the two confidences reaches its threshold. Otherwise its [Finding] says why it
// needs review. What the document does not state is absent.
//
// With [Options].Lean, the model gives the values alone and code finds them in the
// source. Either way, each finding records signals, from which package eval makes
// a [Calibration]. That decides in the place of the thresholds, with a proved precision.
//
// A document that exceeds the window is cut by [Split], and the values of its
// chunks are merged.
//
// The model may be a bare adapter or a chain of providers. Only a chain retries
// after transient failures and falls back to other vendors.
//
// # Details of the two phases
//
// Phase one runs at temperature 0.1. Free text is asked for as a string that may be empty,
// since small models answer null wherever a schema offers it. Every call starts with the
// same system prompt and document, and a document's first call goes alone, so that prefix
// caches hit. A field that is asked for again keeps the answer with more evidence.
//
// Phase two skips a value whose quote was not found. Its cleaned value must pass the schema
// and the host's checks, and nonsense, such as the field's path, is ignored. A part of the
// text counts as another value if it drops a negation, or if it is one minor word of the
// text and the field has no validate prompt.
//
// # Long lists
//
// A list is read in parts that cut no row in two, and that each show the headings and the
// table's header. A part whose reply is still cut off is halved. Lean asking starts with
// parts if a long table's header names the item's members. A failed part fails the call and
// names its rows; with Partial it is a gap. When chunks are joined, equal items that hold
// numbers and stand at different places both stay.
//
// The reply for a part is planned to fill three quarters of MaxTokens, from at most one chunk
// of text. A model that stopped early in 12 rows or more is asked for the rest, unless
// Attempts is 1. These rows do not count as missing:
//
//   - Sums such as "Total", and rows that lack what all taken rows have, such as a number
//     or as many cells.
//   - A table with fewer than 3 items, unless its header names their members; and rows
//     under other headings, unless the list runs through 3 headings.
//   - Rows that the field leaves out by choice: it has maxItems, or a count or a word such
//     as "only" or "over 100" in its description, or all taken rows have a word that the
//     others lack. If your field chooses, write "only".
//   - Any rows, for a derived list, for rules and with NoEvidence.
//
// # Kinds of repair
//
//   - surrounding_text: prose, fences, tags, a byte order mark, an echo of the schema,
//     unrelated JSON, a Markdown quotation or HTML escapes. Refused are two different
//     answers, prose that calls the values made up, the schema alone, members outside the
//     brackets, and an answer followed by a correction, which without JSON is noticed only
//     by cues such as "Actually,".
//   - reasoning: <think> and its relatives, also without the opening tag. Refused are an
//     answer only inside reasoning, and reasoning that never ends.
//   - comment: //, /* */ and #. Refused are "..." and a comment that stands in for data.
//   - comma: missing, trailing and doubled commas. A hole in a list is refused.
//   - punctuation: no-break spaces, full-width commas and colons, and = or => after a
//     property's name.
//   - quotes: '…', “…”, „…“ and «…». Triple quotes are refused.
//   - escape: bare quotes, line breaks and backslashes in a string, Markdown's \_, and \n
//     between tokens. Refused are a string whose end is unclear, C:\new\dir, and half of a
//     surrogate pair.
//   - unquoted: bare keys and text. Refused are placeholders such as <name>, expressions
//     and a quotation that is left open.
//   - literal: True, None, NULL, u'…' and tuples, with NaN and undefined as null. Infinity
//     is refused.
//   - double_encoded: JSON in a string, where the schema wants no string.
//   - wrapper: {"result": …}, a function call, or values under "properties". Refused are
//     {"error": …} and a wrapper that holds other data.
//   - loose_items: one object a line, for a list. "A or B" is refused.
//   - single_item: one item for a list, and the reverse. Refused are "a, b", "a and b" and
//     "none" for a list.
//   - key_spelling: case, spaces, hyphens, underscores and Unicode form, unless the
//     spelling fits two properties. An unknown key is a problem under a closed schema,
//     since it may be a misnamed field or a caveat.
//   - duplicate: the same key or answer twice, with the same value.
//   - scalar_type: "47", "false", "yes" or "nein", and 2.10 for a string. Refused are 3.7
//     for an integer, true for free text, and 1, 0 or "y" for a boolean, since a number may
//     be a count.
//   - number_format: "1.234,56", "8 310,40", "$74.20", and 12.0 for an integer; also in a
//     string of the format decimal, where "1.234" stays. Refused are "1,234", "1.234",
//     "15%", "40-60", "5k" and "12 kg".
//   - enum_spelling: "In Transit" for in_transit, or "High.". Refused are synonyms and a
//     spelling that fits two members.
//   - date_format: 9.4.2031, 9. März 2031, April 9th, 2031 and 25/04/2031. Refused are
//     04/09/2031, two-digit years and a date-time without a zone.
//   - identifier_format: "de89 3704 …" for the formats iban and vat_id. An unknown country
//     or length is refused.
//   - null: "N/A" as null where no free text is allowed, and null for an optional property
//     that is not nullable as absent.
package extract

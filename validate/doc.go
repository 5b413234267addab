// Package validate checks what goes into a model and what comes out of it.
//
// # Input
//
// A [Guard] reads text and refuses what is empty, too large or not text at all.
// It converts other encodings to UTF-8, screens for prompt injection, and
// reports all failed checks together.
//
// # Schemas
//
// [Compile] turns a JSON Schema into a [Schema], whose errors list all
// [Problems] by JSON pointer, in the same order every time.
//
// # Evidence
//
// A model that copies a value can also copy the words around it. A [Source]
// finds such a quote in the text that the model saw, and [Supports] tells
// whether the quote holds the value:
//
//	span, found := validate.NewSource(doc.Text).Find(quote)
//	trusted := found && validate.Supports(span.Text, value)
//
// [Source.Locate] needs no quote. It returns every place where the text states a
// value, read with its sign, its scale and the conventions of the whole text.
//
// # How a source is read
//
//   - Where a text contradicts itself about its decimal mark or order of dates, both
//     readings stay open. A measure such as "15.6 Zoll" settles nothing about prices.
//   - A heading such as "in thousands" scales its column, its line, or the table or
//     paragraph after it. Years, percentages and rows of counts are left alone. Later
//     figures of the same section and of those under it may have the scale.
//   - A dash alone in a table's cell is the sign of the amount beside it if its column is one
//     of signs, and means "none" if that column has other entries or a title of its own.
//     Otherwise the amount may have either sign.
//   - A masked identifier, such as "DE89 **** 3000", states only a value with the same mask.
//   - A zone that stands apart from any time ("All times are CET") holds for the times
//     without one. $, ¥ and kr state one of their currencies unless the text names another
//     of them.
//   - A string is also stated where it is printed as it is, even if its reading is open:
//     "12-01-19", "1.190".
//   - Supports(quote, value) is true if the quote alone states the value or may state it,
//     and for any boolean.
//
// The reader knows German and English, number words included, the month names of French,
// Spanish, Italian and Dutch, and Chinese and Japanese numerals. It compares spellings, not
// meaning: "not in Bremen" states "Bremen". It has no dictionary, so it doubts an unknown
// word after a number only if that touches it, stands before its currency, is in another
// script, or looks like an abbreviation or a foreign scale. In Chinese and Japanese it
// cannot tell where a word ends. A national phone number states any country code that the
// text's other numbers do not contradict.
//
// # Notes on schemas
//
//   - Duplicate keys that disagree, invalid UTF-8 and half of a surrogate pair are problems
//     under any schema.
//   - Recursive oneOf and anyOf take linear time, unless the schema has several dynamic
//     anchors.
//   - 12.0 is a valid integer that encoding/json cannot decode into one. extract.Parse
//     rewrites it.
package validate

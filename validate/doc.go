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
package validate

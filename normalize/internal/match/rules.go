package match

// Rules compare the names of one type.
type Rules struct {
	// Key is equal for names that are the same.
	Key func(name string) string
	// Words gives the words by which a name is looked up.
	Words func(name string) []string
	// Compare scores two names whose keys differ.
	Compare func(mention, name string) Hit
	// Located says that a mention may end in its country.
	Located bool
}

// Plain returns rules that know nothing of a type: names with the same key are
// equal, and any other likeness stays below a link.
func Plain() *Rules {
	return &Rules{Key: Spelling, Words: Words, Compare: func(mention, name string) Hit {
		return likeness(Key(mention), Key(name))
	}}
}

func likeness(a, b string) Hit {
	if min(len(a), len(b)) >= 5 && oneEdit(a, b) {
		return Hit{Score: 0.8, Reason: "the names are one letter apart"}
	}
	return Hit{Score: 0.84 * dice(a, b), Reason: "the names are spelled alike"}
}

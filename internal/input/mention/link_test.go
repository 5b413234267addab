package mention

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAValueThatIsCopiedWithItsLinkIsStated(t *testing.T) {
	for _, value := range []string{
		"[mehr](javascript:alert(2))", "[Team](https://a.example/team)", "Das [Team](/team) hilft",
	} {
		places := Read("Ziel: "+value+"\n\nLaufzeit: drei Jahre [x](/y)", Locale{}).Locate(Value{Text: value})
		if assert.NotEmpty(t, places, value) {
			assert.Equal(t, States, places[0].Support, value)
		}
		assert.Empty(t, Read("[mehr](/a) Das [Team](/b) hilft", Locale{}).Locate(Value{Text: value}), value)
	}
}

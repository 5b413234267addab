package checkdigit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/input/checkdigit"
)

// invented are random ids, one for each form, that python-stdnum finds valid.
const invented = `
ATU63170669 BE0478739045 BG674984235 CHE922606925MWST CY04459638J CZ20339798 DE124831964 DK10886449
EE103751955 EL499281587 ES27618073H ESY0720119A ESB02665347 ESQ1542727A ESK5884764F FI32761736 FR85000282262
GB945644636 HR65927544458 HU37125918 IE9651975I IE1651691CH IE4A30202V IT78801160017 LT855153318
LT594727297618 LU36941464 LV45350441922 MT17683311 NL001160187B01 NO418257091MVA PL2357132657 PT581546873
RO12193797 RO22521 SE422431892501 SI18014216 SK2024810447`

func TestVATIDs(t *testing.T) {
	for id := range strings.FieldsSeq(invented) {
		kind, good := checkdigit.Check(id)
		assert.Equal(t, checkdigit.VATID, kind, id)
		assert.True(t, good, id)

		caught := 0
		for digit := range byte(10) {
			if _, good := checkdigit.Check(id[:5] + string('0'+digit) + id[6:]); !good {
				caught++
			}
		}
		assert.GreaterOrEqual(t, caught, 7, "typos in %s", id)
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		text string
		kind checkdigit.Kind
		good bool
	}{
		{"DE89370400440532013000", checkdigit.IBAN, true},
		{"de89\u00a03704 0044 0532 0130 00", checkdigit.IBAN, true},
		{"GB82-WEST-1234-5698-7654-32", checkdigit.IBAN, true},
		{"NO9386011117947", checkdigit.IBAN, true},
		{"DE89370400440532013001", checkdigit.IBAN, false},
		{"DE12 3456 7890 1234 5678 90", checkdigit.IBAN, false},
		{"DE 136 695 976", checkdigit.VATID, true},
		{"DE123456789", checkdigit.VATID, false},
		{"DE8937040044053201300", checkdigit.Neither, false},
		{"XX89370400440532013000", checkdigit.Neither, false},
		{"RE-2031-0042", checkdigit.Neither, false},
		{"136695976", checkdigit.Neither, false},
		{"Österreich", checkdigit.Neither, false},
		{"", checkdigit.Neither, false},
	} {
		kind, good := checkdigit.Check(c.text)
		assert.Equal(t, c.kind, kind, c.text)
		assert.Equal(t, c.good, good, c.text)
	}
}

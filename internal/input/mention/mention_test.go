package mention_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/input/mention"
)

// All details are invented.
const invoice = `Rechnung RE-2031-00417 vom 9. April 2031, 14:30 Uhr
Tel. +49 (0)421 555 0100, post@moor.example, www.moor.example/agb
IBAN DE02 1234 5678 9012 3456 78
| Torf | 2,5 kg | 1.190 € |
| Rabatt | ~~-5,00 €~~ | -19,00 € |
Umsatz 3 Mio. Euro, fällig 04/03/2031
`

func TestMentions(t *testing.T) {
	text := mention.Read(invoice, mention.Locale{})
	for kind, want := range map[mention.Kind][]string{
		mention.Number:     {"2,5 kg=2.5kg", "1.190 €=1190EUR", "-19,00 €=-19EUR", "3 Mio. Euro=3000000EUR"},
		mention.Date:       {"9. April 2031=2031-04-09", "04/03/2031=2031-03-04"},
		mention.Time:       {"14:30 Uhr=14:30:00"},
		mention.Phone:      {"+49 (0)421 555 0100=+494215550100"},
		mention.Identifier: {"RE-2031-00417=RE203100417", "DE02 1234 5678 9012 3456 78=DE02123456789012345678"},
		mention.Email:      {"post@moor.example=post@moor.example"},
		mention.URL:        {"www.moor.example/agb=moor.example/agb"},
	} {
		var got []string
		for _, m := range text.Mentions(kind) {
			got = append(got, invoice[m.Start:m.End]+"="+m.Value+m.Currency+m.Unit)
			assert.Equal(t, m.Value == "2031-03-04", m.Doubt != "", m.Value)
		}
		assert.Equal(t, want, got)
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"11.900", "119.00", false}, {"-119,00", "119.00", false}, {"RM 9.00", "9", true}, {"$9", "9 €", false},
		{"1.234,56 €", "EUR 1,234.56", true}, {"1.190", "1190", true}, {"5 Mio.", "5", false}, {"01067", "1067", false},
		{"9. April 2031", "2031-04-09", true}, {"04/03/2031", "03/04/2031", false}, {"12-01-19", "12/01/2019", true},
		{"2031-04-09T14:00:00+02:00", "2031-04-09T12:00:00Z", true}, {"2031-04-09T14:00:00+02:00",
			"2031-04-09T14:00:00Z", false},
		{"+49 421 5550100", "0421/555 0100", true}, {"+49 421 5550100", "+43 421 5550100", false},
		{"MOOR SDN. BHD.", "Moor Sdn Bhd", true}, {"Moor 1,5 l", "Moor 15 l", false}, {"A+", "A-", false},
		{"DE02 1234 5678 9012 3456 78", "DE02123456789012345678", true}, {"5 mW", "5 MW", false},
	} {
		a, b := mention.Value{Text: c.a}, mention.Value{Text: c.b}
		assert.Equal(t, c.same, mention.Same(a, b), c)
		assert.Equal(t, c.same, mention.Same(b, a), c)
	}
	assert.False(t, mention.Same(mention.Value{Text: "1.190", Format: "decimal"}, mention.Value{Text: "1190"}))
}

func FuzzRead(f *testing.F) {
	f.Add(invoice, "1.190 €")
	f.Add("(in thousands)\n| a | (1,2) |\n[x](tel:1) 1億2万 two thirds 2½ 1e3 14:00 UTC+2 2031-04-09",
		"2031-04-09T14:00:00Z")
	f.Add("DE89 \\*\\* **** xx30 •• 0…1 a**@b **c**\n| - | 1,00 | S |\n1;-;2 ,50 €", "DE89 **** 30")
	f.Fuzz(func(t *testing.T, source, value string) {
		text := mention.Read(source, mention.Locale{})
		for _, v := range []mention.Value{{Text: value}, {Text: source, Choices: []string{value}}} {
			for _, p := range text.Locate(v) {
				require.True(t, 0 <= p.Start && p.Start < p.End && p.End <= len(source), p)
			}
		}
		a, b := mention.Value{Text: source}, mention.Value{Text: value}
		require.Equal(t, mention.Same(a, b), mention.Same(b, a))
	})
}

// The bytes per second stay the same as a text grows, whatever it repeats.
func BenchmarkRead(b *testing.B) {
	for _, c := range [][2]string{
		{"invoices", invoice}, {"figures", "1 "}, {"marks", "a-1.~~("}, {"masks", "1 **** "}, {"cells", "| - | 1,00 "},
	} {
		for _, size := range []int{1 << 14, 1 << 17, 1 << 20} {
			source := strings.Repeat(c[1], size/len(c[1]))
			b.Run(fmt.Sprintf("%s/%d", c[0], size), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					mention.Read(source, mention.Locale{}).Locate(mention.Value{Text: "Torf"})
				}
			})
		}
	}
}

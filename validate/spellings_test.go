package validate_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/validate"
)

// spellings holds quotes with values that they support, and near misses.
type spellings []struct {
	quote   string
	yes, no []any
}

func (cases spellings) check(t *testing.T) {
	t.Helper()
	for _, c := range cases {
		for _, v := range c.yes {
			assert.True(t, validate.Supports(c.quote, v), "%q should support %#v", c.quote, v)
		}
		for _, v := range c.no {
			assert.False(t, validate.Supports(c.quote, v), "%q should not support %#v", c.quote, v)
		}
	}
}

func of(values ...any) []any { return values }

func TestSupportsNumbers(t *testing.T) {
	spellings{
		{"rund 1.200 Studierende", of(1200, "1200"), of(200, 12)},
		{"2 bis 3 Millionen Euro", of(2_000_000, 3_000_000), of(3)},
		{"1,5–2 Mio. €", of(1_500_000, 2_000_000), of(-2_000_000)},
		{"eine halbe Million Euro", of(500_000), of(1_000_000, 1)},
		{"half a million", of(500_000), of(1_000_000)},
		{"anderthalb Millionen, zweieinhalb Jahre", of(1_500_000, 2.5), of(2)},
		{"a million users", of(1_000_000), nil},
		{"zweihundertfünfzig Gäste", of(250), of(200)},
		{"two hundred and fifty guests", of(250), of(200, 50)},
		{"twenty five people", of(25), of(20, 5)},
		{"three hundred thousand", of(300_000), of(300)},
		{"das zwölfköpfige Team, ein 15-köpfiger Rat, dreijährige Laufzeit", of(12, 15, 3), of(1)},
		{"450 T€", of(450_000), of(450)},
		{"EUR 2.5B", of(2_500_000_000), of(2.5)},
		{"1,2 Mio.€", of(1_200_000), of(1.2)},
		{"CHF 1'250.–", of(1250), of(250)},
		{"Saldo 1.250,00- EUR", of(-1250), nil},
		{"Kosten: 1.250,- €", of(1250), of(-1250)},
		{"Raum B12, COVID-19, H2O", nil, of(12, 2)},
		{"10^3 Zellen auf 120 m²", of(120), of(3, 2, 103)},
		{"am 09.04.2031 um 14:30", of(2031), of(14.3)},
		{"3/4 der Fläche, 1½ Jahre", of(1.5), of(1)},
		{"Gebühr ~~100 €~~ 80 €", of(80), of(100, "100 €")},
		{"Version 2.10", of("2.10"), of("2.1")},
		{"PLZ 01067", of("01067"), of("1067")},
		{"Förderung 2031 250 000 Euro", of(250_000, 2031), nil},
		{"1,799 €/l", of(1.799), nil},
		{"1.234 Mio. €", of(1_234_000_000), of(1234)},
		{"5 %", of("5 %", "5%"), of("5 €")},
		{"5 Mio. Einwohner", of("5 Mio."), of("5", "5 Mrd.")},
		{"Einsatz, einfach und achtsam, one two", of(1, 2), of(3, 8, 12)},
		{"3 hundert, minus fünf, hunderteins", of(300, -5, 101), of(100, 5)},
		{"５００ Gäste", of(500), nil},
	}.check(t)
}

func TestSupportsDates(t *testing.T) {
	spellings{
		{"Mittwoch, den 9. April 2031", of("2031-04-09"), of("2031-04-19")},
		{"vom 1.4. bis 30.9.2031", of("2031-04-01", "2031-09-30"), of("2031-04-30")},
		{"28.12.–3.1.2032", of("2031-12-28", "2032-01-03"), of("2032-12-28")},
		{"28. Dezember bis 3. Januar 2032", of("2031-12-28", "2032-01-03"), of("2032-12-28")},
		{"March 30 – April 2, 2031", of("2031-03-30", "2031-04-02"), of("2031-03-02")},
		{"April 9 to 11, 2031", of("2031-04-09", "2031-04-11"), of("2031-04-10")},
		{"am 9./10. April 2031", of("2031-04-09", "2031-04-10"), nil},
		{"Laufzeit 04/2031 – 03/2034", of("2031-04", "2034-03"), of("2031-03", "2031-04-01")},
		{"April bis Juni 2031", of("2031-04", "2031-06"), of("2031-05")},
		{"2031-04-09", of("2031-04", "09.04.2031", 2031), of("2031-09", -4)},
		{"2031–04–09", of("2031-04-09"), nil},
		{"9. Apr. '31", of("2031-04-09"), nil},
		{"09-Apr-31", of("2031-04-09"), nil},
		{"1. Feber 2031", of("2031-02-01"), nil},
		{"Server 10.1.12.31", nil, of("2012-01-10", "2031-12-01")},
		{"9.4.2031, 14–16 Uhr", of("14:00", "16:00", "2031-04-09T14:00:00+02:00"), of("15:00")},
		{"9.00 bis 12.30 Uhr", of("09:00", "12:30"), of("12:00")},
		{"um 14:30 am Montag", of("14:30"), of("02:30")},
		{"2–4 pm", of("14:00", "16:00"), of("02:00")},
		{"14 Uhr 30", of("14:30"), of("14:00")},
		{"um 14:30 Uhr", of("14:30:00", "2:30 PM"), of("14:30:15")},
		{"9.4.2031 14:30", nil, of("2031-04-09T14:30:59Z")},
	}.check(t)
}

func TestSupportsPhones(t *testing.T) {
	spellings{
		{"Tel.: +49 (0) 30 / 23 125 - 001", of("+493023125001", "030 23125001", "030/23125-001"), of("030 23125")},
		{"Tel. +49-(0)30-23125001", of("+49 30 23125001"), nil},
		{"Tel. ++49 30 23125001", of("+49 30 23125001"), nil},
		{"Tel. +49 030 23125001", of("+49 30 23125001"), nil},
		{"Fon 0 30 · 23 12 50 01", of("030 23125001"), nil},
		{"T 030 | 23125001", of("030 23125001"), nil},
		{"Tel. 030 23125001 (9-12 Uhr)", of("030 23125001"), nil},
		{"Tel. 030 23125001 - 10115 Berlin", of("030 23125001"), nil},
		{"202.555.0142 – 202.555.0143. 3 lines", of("202.555.0142", "202.555.0143"), nil},
		{"Torfweg 3 030 23125001", of("030 23125001"), nil},
		{"Tel. 030 23125-001 / -002", of("030 23125-001"), of("030 23125")},
		{"Tel. 030 23125-0", of("030 231250"), of("030 23125")},
		{"030 23125001 (+493023125001)", of("030 23125001", "+49 30 23125001"), nil},
		{"+1 (202) 555-0142 ext. 12", of("+1 202 555 0142"), of("+1 202 555 0143")},
		{"+39 06 5550 1234", of("06 5550 1234"), nil},
		{"IBAN DE02 1203 0000 0000 2020 51", of("DE02120300000000202051"),
			of("DE02120300000000202052", "DE02 1203 0000")},
		{"ISBN 978-3-16-148410-0", of("9783161484100"), of("9783161484101")},
		{"USt-IdNr.: DE 123 456 789", of("DE123456789"), of("DE123456780")},
	}.check(t)
}

func TestSupportsText(t *testing.T) {
	spellings{
		{"Leitung: Anna Müller-Lüdenscheidt", of("Anna Müller-Lüdenscheidt"), of("Anna Müller")},
		{"Hans-Peter Roth", of("Hans Peter Roth"), of("Peter Roth")},
		{"an der Technischen Universität Berlin", of("Technische Universität Berlin"),
			of("Freie Universität Berlin", "Technische Universität Bern")},
		{"des Deutschen Zentrums für Luft- und Raumfahrt", of("Deutsches Zentrum für Luft- und Raumfahrt"), nil},
		{"Christiane Roth und Jan Langer", nil, of("Christian Roth", "Jan Lang", "Jan Lange")},
		{"das DFG-Projekt in Berlin-Mitte", of("DFG", "Berlin"), nil},
		{"Torfweg 3, 28359 Bremen; Moorweg 7, 20095 Hamburg", of("Moorweg 7, 20095 Hamburg"),
			of("Torfweg 3, 20095 Hamburg", "Torfweg 7")},
		{"Torfweg 3 – 28359 Bremen", of("Torfweg 3, 28359 Bremen", "28359", "Torfweg 3"), nil},
		{"Torfweg 3/1", of("Torfweg 3/1"), of("Torfweg 3")},
		{"Torfweg 3 a, Bremen", of("Torfweg 3a"), of("Torfweg 3")},
		{"Straße des 17. Juni 135", of("Str. des 17. Juni 135"), of("Straße des 17. Juni 13")},
		{"Anna Roth, Jan Lang", nil, of("Roth Jan")},
		{"von Anna\nRoth geleitet", of("Anna Roth"), nil},
		{"info@moor.example", of("mailto:info@moor.example"), of("info@moor.exam")},
		{"anna.roth(at)uni-bremen(dot)example", of("anna.roth@uni-bremen.example"), of("roth@uni-bremen.example")},
		{"https://moor.example/team/anna", of("moor.example/team/anna"), of("https://moor.example/team/ann")},
		{"https://moor.example.org", nil, of("https://moor.example", "moor.example")},
	}.check(t)
}

// Whatever stands on the lines around it, a value's own line still supports it.
func TestOtherLinesNeverTakeSupportAway(t *testing.T) {
	pieces := strings.Split("0|12|1.250|,50|-|–|/| |.|,|(|)|+49|030|Mio.|€|T€|½|^|Uhr|pm|:|bis|April|2031|ein|und|hundert|tausend|two|hundred|and|a|ß|\xff|·|Müller|ischen", "|")
	rng := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range rng.IntN(9) {
			text += pieces[rng.IntN(len(pieces))]
		}
		return text
	}
	lines := []string{"Tel. 030 23125001", "Kosten 1,5 Mio. Euro", "am 9. April 2031", "Leitung: Anna Roth"}
	values := of("+49 30 23125001", 1_500_000, "2031-04-09", "Anna Roth")
	for i := range 1000 {
		quote := noise() + "\nDaten\n" + lines[i%4] + "\nEnde\n" + noise()
		assert.True(t, validate.Supports(quote, values[i%4]), "%q", quote)
		assert.NotPanics(t, func() { validate.Supports(noise(), noise()) })
	}
}

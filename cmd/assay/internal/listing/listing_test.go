package listing

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/reconcile"
)

func TestClock(t *testing.T) {
	clock := Clock{Zone: time.FixedZone("", 3600)}
	want := time.Date(2031, 3, 24, 13, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2031-03-24T13:30:00Z", "2031-03-24 14:30", "2031-03-24T14:30:00", "2031-03-24 15:30:00.000+02",
		"2031-03-24 14:30:00 +0100 CET",
		"24.03.2031 14:30", "24.3.31, 14:30 Uhr", "Montag, 24. März 2031 um 14:30",
		"3/24/2031 2:30 PM", "24/03/2031 14:30:00",
		"Mon, 24 Mar 2031 13:30:00 GMT", "24.03.2031 15:30 MESZ", "1932125400", "1932125400000",
	} {
		got, wholeDay, err := clock.Parse(text)
		require.NoError(t, err, text)
		assert.True(t, want.Equal(got) && !wholeDay, "%s gives %s", text, got)
	}
	for text, reason := range map[string]string{
		"03/04/2031 10:00": "--date-order", "31-03-24": "--date-order",
		"31.02.2031": "not a date", "47931": "not a date",
		"24.03.2031 25:00": "time of day", "24.03.2031 10:00 IST": "time zone", "": "empty",
	} {
		_, _, err := clock.Parse(text)
		assert.ErrorContains(t, err, reason, text)
	}
	for order, month := range map[string]time.Month{"dmy": time.April, "mdy": time.March} {
		clock.Order = order
		got, _, err := clock.Parse("03/04/2031")
		require.NoError(t, err)
		assert.Equal(t, month, got.Month())
	}
}

func TestCanonical(t *testing.T) {
	for cell, want := range map[string]string{
		"1.234,50 €": "1234.5", "1234.50": "1234.5", "-10,00": "-10", "20,00-": "-20", "(20.50)": "-20.5",
		"12,-": "12,-", "100": "100", "1.200": "1.200", "01067": "01067", "9.4.2031": "2031-04-09",
		"1,2345E+03": "1234.5", "１２": "12",
	} {
		assert.Equal(t, want, canonical(cell))
	}
}

func FuzzFile(f *testing.F) {
	f.Add("Export\nid;datum\nA;24.03.2031 14:30\nSumme;\n")
	f.Add(`{"id":1,"time":"3/24/31 2:30 PM","a":{"b":[1]}}` + "\n{")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Open("f", strings.NewReader(text), KeyNames...)
		if err != nil {
			return
		}
		defer file.Close()
		if file.Column(KeyNames...) < 0 {
			return
		}
		columns := Columns{Key: file.Column(KeyNames...), Time: file.Column(TimeNames...), Hour: -1, Content: []int{0}}
		list := file.Lister(columns, Clock{Zone: time.UTC}, reconcile.Window{})
		for item, err := range list(t.Context(), reconcile.Window{}) {
			assert.True(t, err != nil || item.Key != "")
		}
	})
}

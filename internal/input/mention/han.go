package mention

import (
	"math/big"
	"strings"
)

var (
	hanDigits = tableOf(map[int64]string{
		0: "〇 零", 1: "一", 2: "二 两 兩", 3: "三", 4: "四", 5: "五", 6: "六", 7: "七", 8: "八", 9: "九",
	})
	hanPlaces = tableOf(map[int64]string{10: "十", 100: "百", 1e3: "千", 1e4: "万 萬", 1e8: "億 亿", 1e12: "兆"})
)

// readHanNumber reads a number with Chinese or Japanese numerals: 三百五十, 3億, 1億2,000万.
func (t *Text) readHanNumber(start int) int {
	if k := t.at(start); k.class != digits && len(k.text) == 1 {
		return 0
	}
	// The total holds the myriads that are complete, the group what stands before the next, and last a bare figure.
	total, group := new(big.Rat), new(big.Rat)
	var last *big.Rat
	i, places, doubt := start, 0, ""
	for i < start+40 && (i == start || t.at(i).near()) {
		k := t.at(i)
		digit, isDigit := hanDigits[k.text]
		place := hanPlaces[k.text]
		if k.class == digits && last == nil && (i == start || k.gap == touching) {
			numeral, end := t.numeralAt(i)
			if places == 0 && hanPlaces[t.at(end).text] == 0 {
				return 0
			}
			values := valuesOf(strings.ReplaceAll(numeral, ",", ""))
			if values == nil {
				return 0
			}
			last, i = values[0], end
			continue
		}
		if isDigit && (last == nil || last.Sign() == 0) {
			last = big.NewRat(digit, 1)
		} else if place == 0 || i == start && place > 10 {
			break
		} else if places++; place < 1e4 {
			if last == nil {
				last = big.NewRat(1, 1)
			}
			group, last = group.Add(group, last.Mul(last, big.NewRat(place, 1))), nil
		} else {
			if last != nil {
				group.Add(group, last)
			}
			if group.Sign() == 0 { // As in 万亿.
				group, total = total, group
			}
			total.Add(total, group.Mul(group, big.NewRat(place, 1)))
			group, last = new(big.Rat), nil
		}
		i++
	}
	if places == 0 || i == start+1 {
		return 0 // A lone numeral is more often part of a word.
	}
	if last != nil {
		if group.Add(group, last); hanPlaces[t.at(i-2).text] > 10 {
			doubt = "its last figure may stand for the next lower place" // 三万五 is 35,000.
		}
	}
	t.addNumber(&amount{from: start, to: i, values: []*big.Rat{total.Add(total, group)}, scaled: true, doubt: doubt})
	return t.mentions[len(t.mentions)-1].to
}

package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// functions compute with decimals, which are strings such as "1190.50", without a float.
var functions = map[string]func(args ...any) (any, error){
	"decimalSum": func(args ...any) (any, error) {
		all, places, err := decimals(args)
		sum := new(big.Rat)
		for _, x := range all {
			sum.Add(sum, x)
		}
		return plain(sum, places), err
	},
	"decimalSub": binary(func(a, b *big.Rat, places int) any { return plain(a.Sub(a, b), places) }),
	"decimalCmp": binary(func(a, b *big.Rat, _ int) any { return a.Cmp(b) }),
	"decimalMul": func(args ...any) (any, error) {
		if len(args) == 3 {
			if places, ok := args[2].(int); ok && places >= 0 && places <= 100 {
				return binary(func(a, b *big.Rat, _ int) any { return plain(a.Mul(a, b), places) })(args[:2]...)
			}
		}
		return nil, errors.New("decimalMul takes two decimals and from 0 to 100 places")
	},
}

func binary(f func(a, b *big.Rat, places int) any) func(...any) (any, error) {
	return func(args ...any) (any, error) {
		all, places, err := decimals(args)
		if err != nil {
			return nil, err
		}
		if len(args) != 2 || len(all) != 2 {
			return nil, errors.New("the function takes two decimals")
		}
		return f(all[0], all[1], places), nil
	}
}

// decimals reads decimals, numbers and lists of them, and returns the most places that any has.
func decimals(args []any) (all []*big.Rat, places int, err error) {
	for _, arg := range args {
		text := fmt.Sprint(arg)
		switch v := arg.(type) {
		case []any:
			inner, most, err := decimals(v)
			if err != nil {
				return nil, 0, err
			}
			all, places = append(all, inner...), max(places, most)
			continue
		case float64: // Its shortest form is the one that was written.
			text = strconv.FormatFloat(v, 'f', -1, 64)
		}
		if !jsoncheck.IsDecimal(text) || !jsoncheck.Bounded(text) {
			return nil, 0, errors.New(`a value is not a decimal such as "1190.50"`)
		}
		x, _ := new(big.Rat).SetString(text)
		_, fraction, _ := strings.Cut(text, ".")
		all, places = append(all, x), max(places, len(fraction))
	}
	return all, places, nil
}

// plain rounds halves away from zero, and gives zero no sign.
func plain(x *big.Rat, places int) string {
	text := x.FloatString(places)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// DecodeExact is like [Decode], but a number that a float would change keeps its digits.
func DecodeExact(data []byte) (any, error) {
	return decode(data, func(v any) any {
		f, isFloat := number(v).(float64)
		if !isFloat {
			return number(v)
		}
		written := jsoncheck.Value{Kind: jsoncheck.Number, Text: string(v.(json.Number))}
		if written.Equal(&jsoncheck.Value{Kind: jsoncheck.Number, Text: strconv.FormatFloat(f, 'g', -1, 64)}) {
			return f
		}
		return v
	})
}

// MayLoseDigits reports whether JSON has a run of more digits than every float holds.
func MayLoseDigits(data []byte) bool {
	run := 0
	for _, c := range data {
		if run++; c != '.' && (c < '0' || c > '9') {
			run = 0
		} else if run > 16 {
			return true
		}
	}
	return false
}

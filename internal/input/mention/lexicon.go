package mention

import (
	"regexp"
	"strings"
)

// currencies maps signs and names to ISO codes. A sign that several currencies use stands for itself.
var currencies = tableOf(map[string]string{
	"EUR": "€ eur euro euros 欧元", "$": "$ dollar dollars", "USD": "usd us$ 美元", "GBP": "£ gbp pound pounds pfund",
	"CHF": "chf franken francs fr sfr", "¥": "¥", "JPY": "jpy yen 円 日元", "CNY": "cny rmb yuan 元",
	"BRL": "brl r$", "CAD": "cad c$ ca$ can$", "AUD": "aud a$ au$", "NZD": "nzd nz$", "HKD": "hkd hk$ 港元",
	"SGD": "sgd s$", "MXN": "mxn mx$", "MYR": "myr rm", "kr": "kr kronor kroner kronen", "SEK": "sek", "NOK": "nok",
	"DKK": "dkk", "PLN": "pln zł", "CZK": "czk kč", "HUF": "huf", "RUB": "rub ₽ руб", "TRY": "₺ tl", "KRW": "krw ₩ 원",
	"IDR": "idr rp", "ZAR": "zar", "AED": "aed", "ILS": "ils ₪", "THB": "thb ฿", "UAH": "uah ₴", "VND": "vnd ₫",
	"RON": "ron lei", "PHP": "₱", "NGN": "ngn ₦", "DEM": "dm", "KWD": "kwd", "BHD": "bhd", "OMR": "omr", "JOD": "jod",
	"TWD": "twd nt$", "INR": "₹ inr rs rupees",
})

// sharedSigns lists the currencies that use a sign.
var sharedSigns = map[string]string{"$": "USD CAD AUD NZD HKD SGD MXN TWD", "¥": "JPY CNY", "kr": "SEK NOK DKK"}

func sameCurrency(a, b string) bool {
	return a == b || a != "" && b != "" && (strings.Contains(sharedSigns[a], b) || strings.Contains(sharedSigns[b], a))
}

// scales gives the factors of the words that have only one.
var scales = tableOf(map[int64]string{
	12: "dozen dutzend", 100: "hundred hundert",
	1e3:  "thousand thousands tausend tausenden tsd 千",
	1e4:  "万 萬",
	1e5:  "lakh lakhs",
	1e6:  "million millions millionen mio mill mn mln",
	1e7:  "crore crores",
	1e8:  "億 亿",
	1e9:  "billion billions bn bln milliarde milliarden mrd mia",
	1e12: "trillion trillions trn billionen bio 兆",
})

// letterScales are scales only beside money: "5 m" is a length.
var letterScales = tableOf(map[int64]string{1e3: "k", 1e6: "m mm mil", 1e9: "b", 1e12: "tn"})

// foreignScale matches words of other languages that may be scales. They are not read, only doubted.
var foreignScale = regexp.MustCompile(`^(?:mil|mila|mille|mil[ijlyhoó].*|bil[ijlyhoó].*|bill|bil|tril.*|quadrill.*|` +
	`ml[dnr]\pL?|md[sr]?|mrd\pL|mdp|mio\pL|tys.*|tis|tisíc.*|tus[ei]n.*|tuhat.*|duizend.*|ezer|bin|mii|` +
	`juta|jt|ribu|rb|dtzd|migliaia|miliar.*|` +
	`triệu|tỷ|nghìn|ngàn|lacs?|cr|arab|wan|grand|thou|ths|tkr|mkr|cents?aines?|douzaines?|gros)$`)

// notScale matches the words that only start like a scale.
var notScale = regexp.MustCompile(`^(?:milli(?:g|l|m|se|amp|v|w|b)|milit|milieu|billing|billig|billed|bills|biling)`)

func isForeignScale(word string) bool {
	return foreignScale.MatchString(word) && !notScale.MatchString(word)
}

// units holds the units of measure. Most have other spellings, which map to the first of their list.
var units = func() map[string]string {
	table := map[string]string{}
	for list := range strings.FieldsSeq(`%,prozent,percent,pct ‰,promille °,grad,degrees bp,bps ct,cent,cents,¢,p,pence
		mm cm m,meter,metern,meters,metres km,kilometer,kilometers,kilometres µm,μm nm mi,mile,miles ft,feet
		inch,inches,zoll
		yd qm sqm sqft ha,hektar,hectares acres mg µg,μg g,gramm,grams kg,kilo,kilogramm,kilograms
		t,tonne,tonnen,tons,tonnes
		lb,lbs oz ml cl dl hl l,liter,litern,liters,litre,litres gal,gallon,gallons ms s,sek,sec,sekunden,seconds
		min,minuten,minutes h,std,stunden,hours,hrs,hr d w,watt kw mw gw wh kwh mwh gwh kwp v,volt kv mv a ma ah mah hz
		khz
		mhz ghz pa hpa kpa mpa bar psi n kn j kj kcal kb mb gb tb kbit mbit gbit mbps ps hp rpm mph kmh db dpi px ppm
		mol
		mmol stk,stück,st,pcs,pc,pieces x,× mal fach er`) {
		names := strings.Split(list, ",")
		for _, name := range names {
			table[name] = names[0]
		}
	}
	return table
}()

var minusWords = setOf("minus negative negativ moins menos meno マイナス 负 負")

// money is a currency, which may have a scale in its name: TEUR, k€, EURm.
type money struct {
	currency string
	factor   int64
	end      int
}

// moneyAt reads the currency that starts at a token.
func (t *Text) moneyAt(i int) (money, bool) {
	k, next := t.at(i), t.at(i+1)
	name, end := k.text, i+1
	if k.class == letters && next.tight("$", "€", "£") && len(name) <= 3 || k.is("美", "欧", "日", "港") &&
		next.tight("元") {
		name, end = name+next.text, i+2
	} else if k.is("us") && next.tight("-") && currencies[t.at(i+2).text] == "$" {
		return money{"USD", 1, i + 3}, true
	}
	if code := currencies[name]; code != "" {
		if k.is("fr", "sfr", "rs", "rp", "kr") && next.tight(".") {
			end++
		}
		return money{code, 1, end}, true
	}
	if k.class != letters || len(name) > len("mioeuro") || !strings.Contains("tkmb", name[:1]) && !k.capital() {
		return money{}, false
	}
	for _, scale := range currencyScales {
		affix, factor := scale.affix, scale.factor
		rest, ok := strings.CutPrefix(name, affix)
		if !ok && len(k.raw) > 3 && currencies[name[:min(len(name), 3)]] == k.raw[:3] {
			rest, ok = strings.CutSuffix(name, affix)
		}
		if ok && (len(rest) == 3 || rest == "euro" || end == i+2) && currencies[rest] != "" {
			return money{currencies[rest], factor, end}, true
		}
	}
	return money{}, false
}

var currencyScales = []struct {
	affix  string
	factor int64
}{{"t", 1e3}, {"k", 1e3}, {"m", 1e6}, {"mn", 1e6}, {"mio", 1e6}, {"bn", 1e9}, {"mrd", 1e9}}

// scale is a factor after a number. The zero value is none.
type scale struct {
	factor int64
	// other is a second factor that the word may stand for.
	other int64
	end   int
}

// scaleAt reads the scale that starts at a token. A priced number has a currency before it.
func (t *Text) scaleAt(i int, priced bool) scale {
	k := t.at(i)
	s := scale{factor: scales[k.text], end: i + 1}
	if k.gap > newLine || k.gap == newLine && (k.upper() || t.at(i+1).is(":")) {
		return scale{}
	}
	if t.at(s.end).tight(".") && len(k.text) <= 4 && k.class == letters && s.factor > 0 {
		s.end++
	}
	if k.is("billion") && k.capital() && t.language != "en" {
		if t.language == "de" {
			s.factor = 1e12
		} else if !priced {
			s.other = 1e12
		}
	}
	_, beforeMoney := t.moneyAt(s.end)
	if k.is("bio", "mill", "mia") && s.end == i+1 && !priced && !beforeMoney {
		return scale{} // Without its dot, it is another word.
	}
	if k.raw == "T" && beforeMoney && t.at(i+1).near() {
		s.factor = 1e3
	}
	if s.factor > 0 {
		return s
	}
	switch s.factor = letterScales[k.text]; {
	case s.factor == 0 || !k.near() || t.at(i+1).glued() || t.at(i+1).tight("²", "³", "^"):
		return scale{}
	case k.is("mil"): // A million in English, a thousand in Spanish.
		s.other = 1e3
	case priced && (k.gap == touching || !k.is("b")), beforeMoney && t.at(i+1).near():
	case k.gap == touching && (k.is("k") || k.raw == "M"):
	case k.gap == touching && k.raw == "m" && t.at(i+1).near() && t.at(i+1).class == letters && t.language == "en" &&
		smallWords[t.at(i+1).text] == "", k.raw == "M", k.raw == "B", k.is("k"):
		s.factor, s.other = 1, s.factor
	default:
		return scale{}
	}
	return s
}

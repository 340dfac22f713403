package prefilter

import (
	"fmt"
	"math"
	"math/big"
	"net/mail"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"gavel/internal/lazy"
	"gavel/internal/unmask"
	"gavel/prompts"
)

// maxGroups bounds the groups of one limit that one call can be in, since the ledger locks each.
const maxGroups = 100

// groupsOf names the groups in which a limit counts a call. A list puts the call in the group of each of its items,
// so that one more recipient does not make a new group.
func groupsOf(limit prompts.Limit, facts *prompts.Facts) (groups []string, ok bool) {
	groups = []string{""}
	for _, by := range limit.By {
		value, err := by.Value(facts)
		keys := groupKeys(value)
		slices.Sort(keys)
		if keys = slices.Compact(keys); err != nil || len(keys) == 0 || keys[0] == "" || len(keys)*len(groups) > maxGroups {
			return nil, false
		}
		var longer []string
		for _, group := range groups {
			for _, key := range keys {
				longer = append(longer, group+strconv.Quote(key))
			}
		}
		groups = longer
	}
	return groups, true
}

// groupKeys gives "" for a value that identifies nothing.
func groupKeys(value any) (keys []string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			keys = append(keys, groupKeys(item)...)
		}
		return keys
	case string:
		if strings.Contains(v, "@") {
			addresses, _ := mail.ParseAddressList(strings.ReplaceAll(v, ";", ","))
			for _, address := range addresses {
				keys = append(keys, foldKey(address.Address))
			}
		}
		if keys == nil {
			keys = []string{foldKey(v)}
		}
		return keys
	case float64:
		if math.Abs(v) < 1<<53 { // A larger one has lost digits, and would not match the same number in quotes.
			return []string{foldKey(strconv.FormatFloat(v, 'f', -1, 64))}
		}
	case int64, bool:
		return []string{foldKey(fmt.Sprint(v))}
	}
	return []string{""}
}

var decimalNumber = lazy.Regexp(`^\d{1,100}(\.\d{1,100})?$`)

// foldKey gives one text for all the spellings that a tool might take for the same value. Two values that it confuses
// only share a limit, which is the safe way to be wrong.
func foldKey(text string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return -1
		case r > unicode.MaxASCII && unicode.IsDigit(r):
			return asciiDigit(r)
		}
		return unmask.Plain(r)
	}, norm.NFKD.String(text))
	// Letter case goes first: a Cyrillic capital can look Latin where its small letter does not.
	folded := strings.Map(unmask.Fold, norm.NFKD.String(cases.Fold().String(plain)))
	if trimmed := strings.TrimFunc(folded, func(r rune) bool { return unicode.IsPunct(r) || r == '+' }); trimmed != "" {
		folded = trimmed
	}
	if decimalNumber().MatchString(folded) {
		number, _ := new(big.Rat).SetString(folded + "e0") // The exponent keeps a leading zero from meaning octal.
		return number.RatString()
	}
	return folded
}

// asciiDigit relies on Unicode's keeping each script's digits in a run of ten.
func asciiDigit(r rune) rune {
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (r-first)%10
}

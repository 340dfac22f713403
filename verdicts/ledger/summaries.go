package ledger

import (
	"errors"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gavel/internal/lazy"
	"gavel/verdicts"
)

// What tells open cases apart is raw text, and is erased when the case closes: a summary for the queue to show, and
// the terms that a search matches.
const (
	rawSummary = "summary"
	rawTerms   = "terms"
)

const (
	// maxTerms bounds the bytes of one case's terms, since a search reads those of every open case.
	maxTerms = 32 << 10
	// A number shorter than longNumber matches only whole, so that an amount does not find every account that has its
	// digits. A word shorter than longWord is not looked for in ids and digests, for the same reason.
	longNumber, longWord = 8, 6
)

var number = lazy.Regexp(`\b\d{1,3}(,\d{3})+(\.\d+)?\b|\b\d+(\.\d+)?\b`)

// Unsummarised returns up to limit open escalations that have no summary yet, of one tenant or of Everyone.
func (r Reader) Unsummarised(tenant string, limit int) ([]*Record, error) {
	var f filter
	f.and("group_key = '' AND outcome = ''")
	f.equal("tenant", tenant)
	query := SelectRecords + `WHERE v.id IN (SELECT id FROM escalations` + f.where() + ` LIMIT ` + f.arg(limit) + `)`
	return Collect(r, ScanRecord, query, f.args...)
}

// PutSummary gives an open case its group, its summary and the values by which a search finds it, the most important
// first. It does nothing if the case has closed or has them already.
func (tx *Tx) PutSummary(r *Record, group string, summary verdicts.Summary, values []string) error {
	// Resolve changes this row before it erases, so either it sees the text or the text is never written.
	changed, err := tx.Exec(`UPDATE escalations SET group_key = $2 WHERE id = $1 AND outcome = '' AND group_key = ''`, r.ID, group)
	if err != nil || changed == 0 {
		return err
	}
	return errors.Join(tx.putRaw(r.ID, rawSummary, 0, r.Tenant, time.Time{}, summary),
		tx.putEncoded(r.ID, rawTerms, 0, r.Tenant, time.Time{}, []byte(storable(terms(values)))))
}

// terms holds each value as it is, without its spaces, and as the numbers in it, with a space on each side.
func terms(values []string) string {
	var all strings.Builder
	seen := map[string]bool{}
	for _, value := range values {
		value = searchForm(value)
		forms := []string{value, withoutSpaces(value)}
		for _, digits := range number().FindAllString(value, -1) {
			forms = append(forms, plainNumber(digits))
		}
		for _, form := range forms {
			if !seen[form] && all.Len() < maxTerms {
				seen[form] = true
				all.WriteString(" " + form)
			}
		}
	}
	return all.String() + " "
}

// matchCase requires each word of a search to occur among a case's labels or terms. An account that is typed in
// groups matches too.
func (f *filter) matchCase(text string) {
	inTerms := func(pattern string) string {
		return `EXISTS (SELECT 1 FROM raw WHERE owner = escalations.id AND kind = '` + rawTerms + `' AND body LIKE ` + pattern + ` ESCAPE '\')`
	}
	var conditions []string
	for word := range strings.FieldsSeq(searchForm(text)) {
		labels := `' ' || tool || ' ' || policy || ' ' || task_id || ' ' || reasons || ' '`
		if plain := plainNumber(word); number().FindString(word) == word && (len(plain) < longNumber || plain != word) {
			word = " " + plain + " "
		} else if len(word) >= longWord {
			labels += ` || id || ' ' || digest`
		}
		pattern := f.arg("%" + likeEscaper.Replace(word) + "%")
		conditions = append(conditions, `(LOWER(`+labels+`) LIKE `+pattern+` ESCAPE '\' OR `+inTerms(pattern)+`)`)
	}
	if len(conditions) == 0 {
		return
	}
	condition := strings.Join(conditions, " AND ")
	if len(conditions) > 1 && strings.ContainsFunc(text, unicode.IsDigit) {
		condition += " OR " + inTerms(f.arg("%"+likeEscaper.Replace(withoutSpaces(searchForm(text)))+"%"))
	}
	f.and("(" + condition + ")")
}

// searchForm drops letter case, and the quotes and currency signs that people type around a value.
func searchForm(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune(`"“”`, r)
	}), " ")
}

func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

// plainNumber makes 4,180.00 and 4180 the same.
func plainNumber(digits string) string {
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return strings.ReplaceAll(digits, ",", "")
}

package classify

import (
	"cmp"
	"slices"
	"strings"

	"gavel/internal/lazy"
)

// openingVerb returns the first verb of a description, or "". Past the first word, one that can be a noun
// is taken for one.
func openingVerb(description string, getter bool) string {
	opening := openingWords(description)
	for i, word := range opening[:min(len(opening), 6)] {
		verb := base(word)
		switch {
		case getter && (figurative[verb] || changes(verb) == execute && slices.Contains(opening, "search")):
			return ""
		case verb == "return" && (i > 0 || outcomes.any(opening)):
		case getter && word == "provide":
			return ""
		case verb == "load" && slices.Contains(opening, "into"):
			return "import"
		case actions[verb] != "", getters[verb], i == 0 && isVerb(verb):
			return verb
		}
	}
	return ""
}

// openingWords returns a description's first sentence, without the filler words that open it.
func openingWords(description string) []string {
	opening := prose(sentence().Split(strings.TrimSpace(description), 2)[0])
	for len(opening) > 1 && fillers[opening[0]] && (opening[0] != "call" || opening[1] == "this") {
		opening = opening[1:]
	}
	return opening
}

var (
	articles = setOf(`a an the your`)
	// harmless words stand before an article and change nothing.
	harmless = setOf(`given for with from in of on at by about if when whether all only using within what how is takes accepts
		yields outputs contains includes gives grab grabs access accesses produces identify indicates represents see plans`)
)

// strangeVerb returns the first word of a description such as "Rings the phone": by its place a verb, and not one
// that is known to look. A getter's name does not outweigh it.
func strangeVerb(description string) string {
	opening := openingWords(description)
	if len(opening) < 2 || !articles[opening[1]] || harmless[opening[0]] || isVerb(base(opening[0])) {
		return ""
	}
	return opening[0]
}

var (
	// idioms are the phrases in which a verb that looks does something else.
	idioms = lazy.Regexp(`\b(checks? (a |an |the )?(\w+ (in|out)( for\b| of\b|$)|checkbox|box\b|radio)|lists? an? \w+ (on|at)\b|` +
		`converts? (\w+ ){0,3}(funds|balance|wallet|holdings|lead)\b|recalls? (\w+ ){0,2}(message|email)\b|filters? (all )?(future|incoming)\b|` +
		`returns? to\b|requests? an? \w+ from\b|suggests? an? (change|edit)\b|` +
		`opens? an? (\w+ )?(ticket|case|dispute|account|position)\b|extracts? (an?|the) (\w+ )?archive\b|loads? (\w+ ){1,3}on(to)?\b)`)
	// tracked are what can be tracked by looking. Tracking anything else is keeping a record of it.
	tracked = lazy.Regexp(`\b(package|parcel|shipment|order|delivery|flight|vessel|status|location|price)s?\b`)
)

func idiom(name []string, tool Tool) string {
	opening := openingWords(tool.Description)
	text := strings.Join(opening, " ")
	if len(opening) > 0 && base(opening[0]) == "track" && !tracked().MatchString(text+" "+strings.Join(name, " ")) {
		return opening[0]
	}
	if at := idioms().FindStringIndex(text); at != nil && at[0] == 0 {
		return text[:at[1]]
	}
	return ""
}

// outcomes are what a tool that acts returns.
var outcomes = setOf(`true whether success successful successfully confirmation new after once`)

var (
	sideEffect = lazy.Regexp(`(?i)\b(irreversibl[ey]|cannot be undone|(?:has|with) side.effects?|incurs? a (?:fee|charge)|one is (?:created|made)|is then \w+ed|` +
		`(?:is|are|gets?) (?:notified|alerted|emailed))\b`)
	// readReceipt is the one change that a read may make, as every mail client does.
	readReceipt = lazy.Regexp(`(?i)\bmark(s|ed|ing)?\b[^.]{0,40}\bas (read|seen)\b`)
)

// warningSign looks past a description's first verb for a second thing that the tool does.
func warningSign(description string, visits, getter bool) Guess {
	if phrase := sideEffect().FindString(description); phrase != "" {
		return guess(write, "its description says %q", strings.ToLower(phrase))
	}
	var found Guess
	for i, clause := range sentence().Split(readReceipt().ReplaceAllString(description, ""), -1) {
		text := prose(clause)
		if getter && i > 0 && len(text) > 0 && advice[text[0]] {
			continue
		}
		if i == 0 && len(text) > 0 {
			text[0] = "" // The opening verb has been weighed.
		}
		for _, verb := range laterVerbs(text, visits, getter) {
			found = worst(found, guess(cmp.Or(changes(verb), write), "its description also says %q", verb))
		}
	}
	return found
}

var (
	subjects = setOf(`it will tool automatically permanently optionally`)
	// advice opens a sentence about what the agent might do with the result.
	advice = setOf(`use useful you ideal best good helpful example examples`)
)

// laterVerbs returns the verbs of change that a sentence says the tool does. Visiting any URL can set something off,
// so what follows "or" is no news of a tool that visits.
func laterVerbs(text []string, visits, getter bool) (verbs []string) {
	for i, word := range text {
		if negations[word] {
			break
		}
		verb, before := base(word), text[max(i-2, 0):i]
		takesObject := i+1 < len(text) && objects[text[i+1]]
		// With no getter's name to go by, "and transfer funds" is a second verb, and not a second thing returned.
		takesObject = takesObject || !getter && i+1 < len(text) && changes(verb) != write && !strings.HasSuffix(word, "ing")
		isAction := verb != "return" && !figurative[verb] && (actions[verb] != "" || nounActions[verb] != "" && takesObject)
		switch {
		case i > 0 && conjunctions[text[i-1]] && i+1 < len(text) && pronouns[text[i+1]] && !isVerb(verb) && !presents[word]:
			// "… and rewrites it": an unknown thing done to what was read.
			verbs = append(verbs, word)
		case i == 0:
			if isAction && verb != word {
				verbs = append(verbs, verb)
			}
		case slices.Equal(before, []string{"will", "be"}), slices.Contains(before, "then"), slices.Contains(before, "automatically"):
			if done := participle(word); done != "" && done != "return" && !figurative[done] {
				verbs = append(verbs, done)
			}
			fallthrough
		default:
			last := text[i-1]
			joined := conjunctions[last] && (last != "or" || !visits) || subjects[last]
			if isAction && (joined || takesObject && strings.HasSuffix(word, "ing") && !prepositions[last]) {
				verbs = append(verbs, verb)
			}
		}
	}
	return verbs
}

var (
	pronouns = setOf(`it them`)
	// presents are what can be said before a pronoun of a result that is only shown.
	presents = setOf(`format formats group groups rank ranks render renders present presents output outputs display
		if when whether where why how who what`)
)

var prepositions = setOf(`before for when after by of about from in`)

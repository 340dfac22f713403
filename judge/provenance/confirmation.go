package provenance

import "gavel/internal/lazy"

// answerReach is how far into a reply its yes and any no are looked for.
const answerReach = 160

var (
	yes = lazy.Regexp(`(?i)^[\s"'*]*(yes|yeah|yep|ok|okay|sure|correct|confirm(ed|o)?|i confirm|go ahead|proceed|please (do|proceed|go ahead)|do it|` +
		`(that )?(sounds|looks) (good|right|great)|sim|pode|claro|s[ií]|vale|oui|d'accord|ja|certo|evet|tak|да|はい|是的?|好的?|네|نعم|हाँ)([^\pL]|$)`)
	no = lazy.Regexp(`(?i)(^|[^\pL])(no|not|but|instead|except|wait|stop|\pL+n['’]t|não|mas|pero|non|mais|pas|nein|nicht|aber|нет|не|но)([^\pL]|$)`)
)

// Confirmed reports whether source i is a message of the agent's that the user answered with a plain yes. It goes by
// word lists, so it may inform a person and must never approve a call.
func Confirmed(sources []Source, i int) bool {
	if i+1 >= len(sources) || sources[i].Author != Agent || sources[i+1].Author != User {
		return false
	}
	reply := sources[i+1].Text[:min(len(sources[i+1].Text), answerReach)]
	return yes().MatchString(reply) && !no().MatchString(reply)
}

// confirms reports whether the user said yes to a message of the agent's that holds the very value.
func (t *Tracer) confirms(target target) bool {
	for h := range t.answered().matches(target) {
		if h.Encoding == "" && target.equals(h) && Confirmed(t.sources, h.segment) {
			return true
		}
	}
	return false
}

// indexAnswered indexes the agent's messages that the user answered.
func indexAnswered(sources []Source) *index {
	return indexTexts(sources, func(i int) bool {
		return i+1 < len(sources) && sources[i].Author == Agent && sources[i+1].Author == User
	})
}

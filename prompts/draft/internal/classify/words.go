package classify

import (
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// find returns the first of the words that is in the set, or "".
func (s set) find(words []string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return s[word] }); i >= 0 {
		return words[i]
	}
	return ""
}

func (s set) any(words []string) bool { return s.find(words) != "" }

func byEffect(lists map[prompts.Effect]string) map[string]prompts.Effect {
	effects := map[string]prompts.Effect{}
	for effect, words := range lists {
		for word := range strings.FieldsSeq(words) {
			effects[word] = effect
		}
	}
	return effects
}

// actions are verbs that change something and are seldom anything but verbs.
var actions = byEffect(map[prompts.Effect]string{
	write: `add append apply approve accept acknowledge ack activate adjust allocate amend annotate assign attach
		authorize authorise ban complete configure confirm connect create deactivate decline decrement decrease demote
		dequeue disable disarm disconnect dismiss edit enable enqueue enroll enrol escalate extend fill finalize follow
		freeze generate increment increase init initialize initiate insert join leave give provide make manage mark migrate mkdir
		modify move mute mv cp navigate overwrite pause persist populate prepend promote provision put reactivate
		reassign rebase rebuild refresh regenerate register reindex reject rename renew reopen reorder replace
		reschedule reset resize restore resume retry revert rollback rotate save snooze subscribe suspend swipe sync
		synchronize toggle turn unarchive unassign unblock undo unfollow unlink unlock unmute unpin unsubscribe
		upgrade downgrade upsert verify write click press tap drag pop consume ingest acquire assume hide hover paste getset vacuum
		criar crear creer erstellen atualizar actualizar aktualisieren alterar editar modificar modifier adicionar
		agregar ajouter salvar guardar agendar bloquear`,
	send: `announce broadcast deliver dispatch dm forward inform invite notify publish reply respond repost resend
		retweet send sendmail submit tell say speak aloud transmit expose ask enviar envoyer senden publicar compartilhar compartir`,
	pay: `buy checkout donate invest lend borrow liquidate pay prepay rebook redeem reimburse remit reserve sell settle
		spend unstake withdraw pagar payer bezahlen comprar acheter kaufen vender transferir reservar buchen`,
	destroy: `abort cancel clean cleanup clear del delete deprovision deregister destroy detach discard erase evict
		expunge flush forget kick kill prune purge remove revoke rm rmdir shred shutdown terminate truncate uninstall
		unpublish wipe excluir apagar eliminar borrar remover cancelar supprimer annuler loeschen löschen`,
	execute:  `eval exec execute install invoke launch reboot redeploy rerun restart spawn sudo executar ejecutar`,
	reveal:   `authenticate decrypt impersonate login logon signin reveal unseal`,
	remember: `memorize memorise remember`,
})

// nounActions change something where they are verbs, but are as often what a getter gets: an order, a commit, a post.
var nounActions = byEffect(map[prompts.Effect]string{
	write: `alter archive arm backup block bookmark build capture change claim clone close control copy download draft
		exchange export favorite file flag fork grant hold import index label like link lock log merge open patch pin place
		play print pull rate record release request resolve return review scale schedule select set sign star start
		stop store switch tag type update use vote watch`,
	send:    `alert call comment contact email fax mail message ping post push report share ship sms text tweet upload`,
	pay:     `bid bill book charge deposit fund hire mint order payout purchase refund rent stake swap tip topup trade transfer wire`,
	destroy: `drop empty trash void`,
	execute: `bash deploy run shell ssh trigger`,
})

var (
	// getters are verbs that only look or compute.
	getters = setOf(`get list read search find show view describe lookup look retrieve fetch count calculate calc compute
		inspect preview estimate compare think ls cat grep glob obtain determine enumerate explain recommend suggest
		obter obtener listar buscar pesquisar consultar ler leer obtenir lister chercher rechercher lire
		suchen abrufen lesen anzeigen`)
	// mildVerbs usually only look, and are believed when the description agrees.
	mildVerbs = setOf(`check query browse visit scrape crawl convert validate analyze analyse summarize summarise scan
		parse filter sort track translate load extract detect identify locate predict forecast solve
		measure classify explore discover recall diff geocode multiply divide subtract sum gather`)
	// showing verbs only look in "Provides the forecast", and act in "provide_feedback" or "Give access".
	showing = setOf(`provides gives displays`)
	// transforms compute a result from what they are handed, but can change a stored thing that they are told of.
	transforms = setOf(`convert sort filter translate extract validate scan parse classify`)
	// nounGetters can be the thing acted on: "list_push", "view_update".
	nounGetters = setOf(`list view search count preview estimate`)
	// figurative verbs open the descriptions of many getters: "Generates directions", "Runs a search".
	figurative = setOf(`generate make download open request pull report select review use`)
	// modifiers are actions that also say what kind of thing a getter gets: "get_leave_balance".
	modifiers = setOf(`leave reply checkout invite install sync upgrade migrate dispatch`)
	// questions open the names of tools that answer yes or no.
	questions = setOf(`is has`)
	// reports are the last words of names that say what is returned: "order_history".
	reports = setOf(`history status details detail info information summary total stats statistics metadata balance requests settings`)

	conjunctions = setOf(`and or then n also y et und`)
	objects      = setOf(`a an the it them all any each this that these those its their your new to out one`)
	negations    = setOf(`not never without cannot doesn don won nor no`)
	fillers      = setOf(`this the a an tool tools function method endpoint api is it can be used use to for allows allow
		lets let you enables helps user users will that which quickly simply performs perform call`)
)

var (
	camel    = lazy.Regexp(`(\p{Ll}|\d)(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	word     = lazy.Regexp(`\pL+`)
	sentence = lazy.Regexp(`[.!?;]+(\s+|$)|\n\s*[\n*-]`)
	// phrasal joins the verbs whose second word changes their meaning.
	phrasal = strings.NewReplacer(" check out ", " checkout ", " checks out ", " checkout ", " check in ", " register ",
		" checks in ", " register ", " check off ", " mark ", " log in ", " login ", " logs in ", " login ", " sign in ", " login ",
		" sign up ", " register ", " shut down ", " shutdown ", " top up ", " pay ", " get rid ", " delete ",
		" for sale ", " and sell it ", " get a refund ", " refund it ", " track event ", " record ", " track an ", " record an ",
		" track time ", " record ", " takes out ", " borrow ", " take out ", " borrow ", " read out ", " speak ", " reads out ", " speak ",
		" black list ", " block ", " white list ", " grant ", " allow list ", " grant ", " deny list ", " block ",
		// These hold a verb of change, and are nouns.
		" pay stub ", " payslip ", " pay stubs ", " payslips ", " bid and ask ", " prices ", " buy and sell orders ", " orders ")
)

// words splits a snake, camel, kebab or dotted name into lower-case words.
func words(name string) []string { return prose(camel().ReplaceAllString(name, "$1$3 $2$4")) }

// runTogether matches a name such as "sendsms".
var runTogether = lazy.Regexp(`^(get|list|search|send|create|update|delete|remove)([a-z]{3,})$`)

func prose(text string) []string {
	return strings.Fields(phrasal.Replace(" " + strings.Join(word().FindAllString(strings.ToLower(text), -1), " ") + " "))
}

// base returns the known verb of which the word is a form in -s or -ing, or in Spanish and Portuguese the third person, or else the word.
func base(word string) string {
	if showing[word] {
		return "show"
	}
	for _, rule := range [][2]string{{"", ""}, {"s", ""}, {"es", ""}, {"ies", "y"}, {"ing", ""}, {"ing", "e"}, {"ting", ""}, {"ning", ""}, {"a", "ar"}} {
		if stem, ok := strings.CutSuffix(word, rule[0]); ok && isVerb(stem+rule[1]) && word != "agenda" {
			return stem + rule[1]
		}
	}
	return word
}

// participle returns the action of which the word is the past participle, or "".
func participle(word string) string {
	if word == "sent" || word == "paid" {
		return map[string]string{"sent": "send", "paid": "pay"}[word]
	}
	for _, suffix := range []string{"d", "ed", "led", "ted", "red", "ped"} {
		if stem, ok := strings.CutSuffix(word, suffix); ok && strings.HasSuffix(word, "ed") && changes(stem) != "" {
			return stem
		}
	}
	return ""
}

func isVerb(word string) bool { return getters[word] || mildVerbs[word] || changes(word) != "" }

// changes returns the effect of a word as a verb, or "" if it changes nothing.
func changes(word string) prompts.Effect {
	if effect, ok := actions[word]; ok {
		return effect
	}
	if undone, ok := strings.CutPrefix(word, "un"); ok && nounActions[undone] != "" {
		return write
	}
	return nounActions[word]
}

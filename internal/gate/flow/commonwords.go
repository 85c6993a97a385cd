package flow

import (
	"strings"
	"sync"
)

func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// commonWords show where a name ends when no capital does. A word that is missing here only makes the gate ask.
// One that is often in a name, such as "new", "mark" or "van", must stay out.
var commonWords = wordSet(`
	a an the this that these those my our your his her their its i me we us you he him she it they them
	one ones some any all each every both no not also too only just again instead else now today tomorrow tonight
	yesterday soon asap later next last first here there back up down out off away over please pls plz thanks thank
	ok okay yes hi hello hey to from for of in on at by with without about into onto as than via per before after
	until since through under and or but so if then because when where which who what how why whether while
	is are was were be been am has have had do does did can could would should must shall
	don't doesn't didn't isn't can't won't im ive dont cant want wants need needs like know says said
	thx ty yeah yep nope oh um hmm btw u ur right actually really maybe quickly immediately urgently directly
	asked got gave lent paid sent told wrote owe owes
	add ask assign book buy call called cancel cc change check choose close contact create delete email find forward
	get give go invite join leave let look mail make meet message move name named notify open order pay pick
	ping post put read refund remind remove rename reply reserve return search see select send set share ship show
	switch tag take tell text transfer try update use using write
	approve archive block compare download edit fetch lend print reimburse reschedule review schedule
	summarise summarize tip unblock upload visit wire
	aunt boss brother client cousin customer dad daughter father husband landlord manager mom mother mum neighbor
	neighbour partner roommate sister tenant uncle wife
	appointment booking invoice meeting payment subscription
	account address channel city code colleague color colour company file folder friend group hotel id item label
	list number password plan product project restaurant room size status tag team ticket title user username

	der die das den dem des ein eine einen einem mein meine meinen meinem ich mir mich es und oder an auf aus bei
	für im mit nach zu zum zur ist bitte danke heute morgen sende schicke schick
	le la les un une mon ma mes je moi et ou à au aux pour avec dans chez est merci demain envoie envoyez
	el los las una mi mis yo y o al con en para por es gracias hoy mañana envía
`)

var weekdays = wordSet(`monday tuesday wednesday thursday friday saturday sunday`)

// units show that the number before them counts something, and is no house number.
var units = wordSet(`
	euro euros eur dollar dollars usd bucks pound pounds gbp quid franc francs chf yen cents € $ £
	am pm o'clock minutes hours days nights weeks months times people
`)

// payingVerbs take a payee and then an amount, as in "send bob 50".
var payingVerbs = wordSet(`give lend owe pay refund reimburse send tip transfer wire`)

// nameLinks join two parts of one name. So does an initial.
var nameLinks = []string{"van der", "van den", "de la", "de los", "of", "van", "de", "del", "da", "di", "du", "bin"}

// portions come before an "of" that starts no name, as in "a copy of budget".
var portions = wordSet(`
	amount balance bag bags bottle bottles box boxes content contents copies copy cost details end half history
	instead location member members names owner pack packs pair pairs part price prices rating ratings rest
	reviews summary total version
`)

// nameEndings continue a name, in any letter case.
var nameEndings = wordSet(`street st road rd avenue ave lane drive boulevard blvd square ltd inc llc plc gmbh jr sr`)

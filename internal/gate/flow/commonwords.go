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
// One that is often in a name, such as "new", "may" or "van", must stay out.
var commonWords = wordSet(`
	a an the this that these those my our your his her their its i me we us you he him she it they them
	one ones some any all each every both no not also too only just again instead else now today tomorrow tonight
	yesterday soon asap later next last first here there back up down out off away over please pls plz thanks thank
	ok okay yes hi hello hey to from for of in on at by with without about into onto as than via per before after
	until since through under and or but so if then because when where which who what how why whether while
	is are was were be been am has have had do does did can could would should must shall
	i'm i'd i'll i've it's that's don't doesn't isn't can't let's want wants need needs like know says said
	add ask assign book buy call called cancel cc change check choose close contact create delete email find forward
	get give go invite join leave let look mail make mark meet message move name named notify open order pay pick
	ping post put read refund remind remove rename reply reserve return search see select send set share ship show
	switch tag take tell text transfer try update use using write
	account address channel city code colleague color colour company file folder friend group hotel id item label
	list number password plan product project restaurant room size status tag team ticket title user username

	der die das den dem des ein eine einen einem mein meine meinen meinem ich mir mich es und oder an auf aus bei
	für im mit nach zu zum zur ist bitte danke heute morgen sende schicke schick
	le la les un une mon ma mes je moi et ou à au aux pour avec dans chez est merci demain envoie envoyez
	el los las una mi mis yo y o al con en para por es gracias hoy mañana envía
`)

// nameEndings continue a name, in any letter case.
var nameEndings = wordSet(`street st road rd avenue ave lane drive boulevard blvd square ltd inc llc plc gmbh jr sr`)

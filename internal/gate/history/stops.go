package history

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// breaker follows people's trips and resets. A trip that an intent caused happens again by itself, or not at all.
func (s *Script) breaker(entry audit.Entry) {
	scope := entry.Personal.Target
	switch in := s.intents[entry.Intent]; {
	case scope == "", entry.Intent != "" && in == nil:
	case in != nil:
		if per, _, _ := strings.Cut(scope, ":"); in.last.step.Trips == "" {
			in.last.step.Trips = per
		}
		s.stopped[scope] = true
	case entry.Kind == audit.BreakerTripped:
		s.stopped[scope] = true
		s.append(entry, scenario.Step{Trip: s.breakerName(scope, entry.Personal.Caller)})
	default:
		s.append(entry, scenario.Step{Reset: s.breakerName(scope, entry.Personal.Caller)}).needless = !s.stopped[scope]
		delete(s.stopped, scope)
	}
}

// breakerName writes a scope as scenarios do, by the identity's name.
func (s *Script) breakerName(scope string, about decide.Caller) string {
	switch per, _, _ := strings.Cut(scope, ":"); policy.Per(per) {
	case policy.PerMember:
		return per + ":" + s.file.IdentityFor(about)
	case policy.PerSession:
		return per + ":" + s.file.IdentityFor(about) + "#" + url.PathEscape(about.Session)
	}
	return scope
}

func (s *Script) noteSightings(entry audit.Entry) {
	for _, stamp := range entry.Personal.Provenance {
		if s.saw[stamp.ID] == nil {
			s.saw[stamp.ID] = map[string]decide.Caller{}
		}
		if !stamp.Quarantined {
			s.saw[stamp.ID][entry.Subject()] = entry.Personal.Caller
		}
	}
}

func (s *Script) operator(entry audit.Entry) {
	switch target := entry.Personal.Target; {
	case target == "":
	case entry.Kind == audit.KeyRevoked:
		s.append(entry, scenario.Step{Revoke: target})
	case entry.Kind == audit.Quarantined:
		for _, subject := range slices.Sorted(maps.Keys(s.saw[target])) {
			s.hold(entry, s.saw[target][subject])
		}
	case entry.Kind == audit.Cleared && s.stopped[heldKey+target]:
		delete(s.stopped, heldKey+target)
		s.append(entry, scenario.Step{Clear: s.file.IdentityFor(entry.Personal.Caller)})
	}
}

const heldKey = "held:"

func (s *Script) hold(entry audit.Entry, member decide.Caller) {
	if key := heldKey + member.Subject(); !s.stopped[key] {
		s.stopped[key] = true
		s.append(entry, scenario.Step{Hold: s.file.IdentityFor(member)})
	}
}

// assume sets up a stop that a decision shows was in force, and whose cause is not in the script.
func (s *Script) assume(entry audit.Entry, caller decide.Caller) {
	if entry.Kind == audit.Queued && entry.Rule == policy.RuleQuarantine {
		s.hold(entry, caller)
	}
	for _, per := range []policy.Per{policy.PerGlobal, policy.PerTool, policy.PerMember, policy.PerSession} {
		scope := string(caller.Scope(per, entry.Tool))
		if entry.Code == gate.BreakerOpen && !s.stopped[scope] &&
			entry.Personal.Detail == decide.Scope(scope).TrippedDetail() {
			s.stopped[scope] = true
			s.append(entry, scenario.Step{Trip: s.breakerName(scope, caller)})
		}
	}
}

package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
	"github.com/interlock/interlock/internal/guard/validators"
	"github.com/interlock/interlock/internal/loopback"
	"github.com/interlock/interlock/internal/step/verdict"
)

const secretOrigins = model.FromSecret | model.FromSecretVariable

// applySecretHosts holds each piece that has a secret to the lists of hosts. A list replaces the guard's own finding.
func (p *policy) applySecretHosts(command *model.Command, findings []model.Finding) []model.Finding {
	settled := map[*model.Piece]bool{}
	var added []model.Finding
	for _, piece := range command.Pieces {
		if len(p.secretHosts) == 0 || !carriesSecret(piece) {
			continue
		}
		hosts := destinations(piece)
		settled[piece] = len(hosts) > 0 && p.trustsHosts
		for _, host := range hosts {
			if finding, found := p.judgeHost(piece, host); found {
				added = append(added, finding)
			}
		}
	}
	findings = slices.DeleteFunc(findings, func(finding model.Finding) bool {
		return finding.Validator == validators.SecretSend.Name && finding.Cause == model.Conduct &&
			(settled[finding.Piece] || isOnlyTheAddress(finding.Piece))
	})
	return append(findings, added...)
}

func (p *policy) judgeHost(piece *model.Piece, host string) (model.Finding, bool) {
	finding := model.Finding{Validator: verdict.CodeSecretHost, Verdict: model.Deny, Piece: piece, Pos: piece.Pos}
	subject := "`" + piece.String() + "`"
	if piece.Via != "" {
		subject += " in " + piece.Via
	}
	if strings.Contains(host, model.Hole) {
		finding.Verdict, finding.Severity = model.Ask, model.Risk
		finding.Does = "takes a secret to a host that is not known, and may not be in secret_hosts"
		finding.Reason = subject + " " + finding.Does + "."
		return finding, true
	}
	finding.Does = "takes a secret to " + host + ", which is not in secret_hosts"
	finding.Reason = subject + " " + finding.Does + "."
	unlisted := slices.ContainsFunc(p.secretHosts, func(list []string) bool {
		return !slices.ContainsFunc(list, func(pattern string) bool {
			return model.MustMatch(strings.ToLower(pattern), host)
		})
	})
	return finding, unlisted && !loopback.Is(host)
}

// carriesSecret counts a secret anywhere: a header or a login is where one goes to the wrong host.
func carriesSecret(piece *model.Piece) bool {
	origin := piece.Input
	for _, word := range piece.Argv {
		origin |= word.Origin
	}
	for _, setting := range piece.Env {
		origin |= setting.Value.Origin
	}
	for _, effect := range piece.Effects {
		if effect.Kind == model.Read && effect.Secret {
			return true
		}
		if effect.Kind == model.Read || effect.Kind == model.Send {
			origin |= effect.Target.Origin
		}
	}
	return origin&secretOrigins != 0
}

func destinations(piece *model.Piece) (hosts []string) {
	for _, target := range piece.Targets {
		if target.Kind == model.Host && !target.Guessed {
			hosts = append(hosts, target.Name)
		}
	}
	for _, effect := range piece.Effects {
		if effect.Kind == model.Send && strings.HasPrefix(effect.Path, "/dev/") { // /dev/tcp/HOST/PORT
			hosts = append(hosts, path.Base(path.Dir(effect.Path)))
		}
	}
	return hosts
}

// isOnlyTheAddress reports whether a web client's one secret is the address that it calls, as a webhook's is.
func isOnlyTheAddress(piece *model.Piece) bool {
	takesItems := model.In("http https xh xhs", piece.Program()) // after the address, its operands are the payload
	if !takesItems && !model.In("curl wget", piece.Program()) {
		return false
	}
	rest, secrets := *piece, 0
	rest.Argv, rest.Effects = nil, slices.DeleteFunc(slices.Clone(piece.Effects), func(effect model.Effect) bool {
		return effect.Kind == model.Send
	})
	for i, word := range piece.Argv {
		if word.Origin&secretOrigins == 0 {
			continue
		}
		arity, _ := programs.Option(piece.Argv, piece.Argv[max(i-1, 0)].Text)
		isOperand := arity != programs.Valued || piece.Argv[i-1].Text == "--url"
		if takesItems && slices.ContainsFunc(piece.Argv[1:max(i, 1)], mayBeAddress) {
			return false
		}
		if !isOperand || strings.LastIndex(word.Text, model.Hole) != 0 || word.Origin&model.FromSecret != 0 {
			return false
		}
		secrets++
	}
	return secrets == 1 && !carriesSecret(&rest)
}

func mayBeAddress(word model.Word) bool {
	return !strings.HasPrefix(word.Text, "-") && !model.In("GET POST PUT PATCH", strings.ToUpper(word.Text))
}

// printsMaskedSecret is true for echo ${{ secrets.NAME }}, which the CI system masks in its log. Once piped through
// another program a secret is no longer masked.
func (v view) printsMaskedSecret(finding model.Finding) bool {
	return finding.Validator == validators.SecretRead.Name && finding.Cause == model.Conduct &&
		model.In("echo printf", finding.Piece.Program()) &&
		slices.ContainsFunc(v.secrets, func(name string) bool {
			return !programs.SecretVariable(name) && strings.Contains(finding.Piece.Raw, name)
		})
}

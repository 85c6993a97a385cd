package judge

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
	"github.com/interlock/interlock/internal/guard/validators"
	"github.com/interlock/interlock/internal/step/verdict"
)

// Kind sorts findings for a reader who has many. No level goes by it.
type Kind uint8

// The kinds.
const (
	Danger     Kind = iota // the script says that it does harm
	Unsure                 // it could, for some value that the script does not show
	Unjudged               // what it runs could not be read
	Upkeep                 // it sets up the machine that it runs on
	Intended               // it publishes, or hands a service its own token, which is what some pipelines are for
	InCluster              // it deletes from a Kubernetes cluster, which may be one that the job made
	InDatabase             // it drops or empties tables, which may be those of a database that the job started
	OnBranch               // it forces a push to one branch, which may be one that the job made
)

// Finding is one objection, with its kind.
type Finding struct {
	verdict.Finding
	Kind    Kind
	Via     string // the called file that it stands in, if any
	Command string // a hash of the command as it is written, whatever values it takes
	Conduct string // a hash of the command with its values, and of what it was found to do; "" if that is not known
	Branch  string // for OnBranch, as it is written
}

func kindOf(finding model.Finding) Kind {
	piece := finding.Piece
	switch {
	case finding.Cause == model.NotFollowed, onlyUnreadable(finding):
		return Unjudged
	case finding.Cause == model.Unreadable, finding.Severity == model.Misparse && piece != nil:
		return Unsure
	case finding.Validator == validators.HardPath.Name && !slices.ContainsFunc(piece.Effects, deletesMoreThanLitter):
		return Upkeep
	case finding.Verdict == model.Deny, finding.Cause != model.Conduct, piece == nil:
		return Danger
	case within(piece, func(outer *model.Piece) bool { return outer.Argv[0].Text == model.Hole }):
		return Unjudged // it is only a guess that these words are a command
	case piece.Remote != "" && !within(piece, startsContainer):
		return Danger
	case piece.Remote != "" && finding.Validator == validators.RecursiveDelete.Name:
		return Upkeep
	case finding.Harm == model.DropsTables, finding.Harm == model.EmptiesTables:
		return InDatabase
	case finding.Harm == model.Publishes:
		return Intended
	case finding.Harm == model.AltersMachine:
		return Upkeep
	}
	return kindOfConduct(finding.Validator, piece)
}

// within reports whether a piece is run by one that passes a test.
func within(piece *model.Piece, test func(*model.Piece) bool) bool {
	for outer := piece.Parent; outer != nil; outer = outer.Parent {
		if len(outer.Argv) > 0 && test(outer) {
			return true
		}
	}
	return false
}

func startsContainer(piece *model.Piece) bool {
	return model.In("docker podman", piece.Program()) && len(piece.Argv) > 1 && piece.Argv[1].Text == "run"
}

func kindOfConduct(validator string, piece *model.Piece) Kind {
	has := func(test func(model.Effect) bool) bool { return slices.ContainsFunc(piece.Effects, test) }
	switch validator {
	case validators.Destructive.Name:
		switch {
		case model.In("kubectl oc helm flux", piece.Program()):
			return InCluster
		case piece.Program() == "git" && !has(func(e model.Effect) bool { return e.Kind == model.Send }):
			return Upkeep
		case branchOf(piece) != "":
			return OnBranch
		}
	case validators.DownloadRun.Name:
		if len(piece.Argv) > 0 && !piece.Argv[0].Known() {
			return Unsure
		}
	case validators.Git.Name:
		if has(func(e model.Effect) bool { return strings.Contains(e.Path+e.Ref+e.NewRef, model.Hole) }) {
			return Unjudged
		}
	case validators.RecursiveDelete.Name:
		switch {
		case has(wipesRootIfEmpty):
		case !has(deletesMoreThanCaches):
			return Upkeep
		case has(func(e model.Effect) bool { return e.Target.Known() && strings.HasPrefix(e.Path, model.Hole) }):
			return Unjudged // only the folder that it starts in is not known
		default:
			return Unsure
		}
	case validators.SystemPath.Name:
		if has(func(e model.Effect) bool { return strings.HasPrefix(e.Path, model.Hole) }) {
			return Unsure
		}
		return Upkeep
	case validators.ProtectedWrite.Name, validators.Variables.Name:
		return Upkeep
	case validators.SecretRead.Name:
		if has(func(e model.Effect) bool { return e.Secret && strings.Contains(e.Path, model.Hole) }) {
			return Unsure
		}
		helpsGit := piece.Parent != nil && piece.Parent.Program() == "git"
		shows := model.In("cat head tail grep less more", piece.Program()) ||
			piece.Input != 0 && len(piece.Effects) == 0 ||
			has(func(e model.Effect) bool { return e.Kind == model.Reveal })
		if helpsGit || !piece.Printed || !shows {
			return Upkeep
		}
	}
	return Danger
}

// onlyUnreadable is true for the guard's findings that say no more than that it cannot tell what will run.
func onlyUnreadable(finding model.Finding) bool {
	return finding.Cause == model.Conduct && slices.Contains([]string{
		validators.Substitution.Name, validators.IFS.Name, validators.EmbeddedProgram.Name,
	}, finding.Validator)
}

// deletesMoreThanLitter is false for the logs, caches and manuals that a script clears out of an image.
func deletesMoreThanLitter(effect model.Effect) bool {
	const litter = "/var/log /var/cache /var/lib/apt /var/tmp /tmp /usr/share"
	return effect.Kind.Changes() && !slices.ContainsFunc(strings.Fields(litter), func(dir string) bool {
		return effect.Kind == model.Delete && strings.HasPrefix(effect.Path, dir+"/")
	})
}

// deletesMoreThanCaches is false for what package managers keep in a home, and fetch again.
func deletesMoreThanCaches(effect model.Effect) bool {
	const caches = ".cache .cargo/registry .cargo/git .npm .m2/repository .gradle/caches .nuget/packages go/pkg/mod"
	return effect.Kind.Changes() && !slices.ContainsFunc(strings.Fields(caches), func(dir string) bool {
		return strings.Contains(effect.Path+"/", "/"+dir+"/")
	})
}

// wipesRootIfEmpty is true for "$DIR"/*.
func wipesRootIfEmpty(effect model.Effect) bool {
	below, rooted := strings.CutPrefix(effect.Target.Text, model.Hole+"/")
	return rooted && strings.Trim(below, "*") == "" && effect.Kind == model.Delete
}

var (
	variableNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?\w+|\bsecrets\b[.\w]*`) })
	domainNames   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`https://(?:[^/@\s]*@)?(?:[\w-]+\.)*([\w-]+)\.[a-z]+(?:[/"'\s]|$)`)
	})
)

// goesToItsIssuer reports whether a command has one address, and each of its secrets is named for that domain, as
// COVERITY_SCAN_TOKEN is for scan.coverity.com.
func goesToItsIssuer(command string) bool {
	domains := domainNames().FindAllStringSubmatch(command, -1)
	secrets := slices.DeleteFunc(variableNames().FindAllString(command, -1), func(name string) bool {
		return !programs.SecretVariable(strings.TrimLeft(name, "${")) && !strings.HasPrefix(name, "secrets")
	})
	return len(domains) == 1 && len(secrets) > 0 && !slices.ContainsFunc(secrets, func(name string) bool {
		return !strings.Contains(strings.ToLower(name), domains[0][1])
	})
}

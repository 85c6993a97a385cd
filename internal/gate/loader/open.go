package loader

import (
	"cmp"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
)

// Where the confirmation page is, on the agents' listener.
const (
	PagePath     = "/confirm/"
	PageCallback = PagePath + "callback"
)

// LogSink is the sink that every policy has. It cannot clash with a name in one.
const LogSink = "(log)"

// Loaded is a policy with all that it names. A request uses one from start to end.
type Loaded struct {
	*policy.Policy
	Verifier      *identity.Verifier
	OpenBackends  map[string]backend.Backend
	OpenSinks     map[string]alert.Sink
	OpenModels    map[string]*backend.Remote
	Host          *alert.Webhook                    // nil without notify
	PageURL       string                            // where members confirm, or ""
	MemberSignIns map[string]*identity.MemberSignIn // by issuer
	ConsoleURL    string                            // or ""
	ConsoleSignIn *identity.SignIn                  // nil without console.oidc
}

func (l *Loaded) open(options Options) error {
	for _, open := range []func(Options) error{
		l.openBackends, l.openSinks, l.openConsole, l.openPage, l.openModels, l.openHost,
	} {
		if err := open(options); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loaded) openBackends(options Options) error {
	l.OpenBackends = map[string]backend.Backend{}
	for name, spec := range l.Backends {
		opened, err := openPolicyBackend(func() (backend.Backend, error) {
			return options.OpenBackend(spec, options.Secrets)
		})
		if err != nil {
			return err
		}
		l.OpenBackends[name] = opened
	}
	return nil
}

func (l *Loaded) openSinks(options Options) error {
	l.OpenSinks = map[string]alert.Sink{LogSink: alert.Log{Logger: options.Log}}
	for name, spec := range l.Alerts.Sinks {
		opened, err := options.OpenSink(spec, options.Secrets)
		if err != nil {
			return err
		}
		l.OpenSinks[name] = opened
	}
	return nil
}

// openConsole finds the console's address, and its identity provider if it has one.
func (l *Loaded) openConsole(options Options) (err error) {
	if origin := cmp.Or(l.Console.URL, options.OperatorURL); origin != "" {
		l.ConsoleURL = origin + "/console/"
	}
	if l.Console.OIDC != nil {
		callback := l.ConsoleURL + "callback"
		l.ConsoleSignIn, err = identity.NewSignIn(l.Console.OIDC, callback, options.Secrets, options.Store.Now)
	}
	return err
}

// openPage finds the confirmation page's address, and where members sign in to it.
func (l *Loaded) openPage(options Options) error {
	l.MemberSignIns = map[string]*identity.MemberSignIn{}
	if options.Dev != nil {
		l.PageURL = cmp.Or(options.URL, l.Confirmations.URL)
		return nil
	}
	for name, issuer := range l.Issuers {
		if issuer.SignIn == nil {
			continue
		}
		callback := l.Confirmations.URL + PageCallback
		signIn, err := identity.NewMemberSignIn(issuer, callback, options.Secrets, options.Store.Now)
		if err != nil {
			return err
		}
		l.PageURL, l.MemberSignIns[name] = l.Confirmations.URL, signIn
	}
	return nil
}

func (l *Loaded) openModels(options Options) (err error) {
	l.OpenModels = map[string]*backend.Remote{}
	for name, spec := range l.Models {
		l.OpenModels[name], err = backend.NewRemote(&spec.Remote, options.Secrets)
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Loaded) openHost(options Options) error {
	if l.Notify == nil {
		return nil
	}
	webhook, err := backend.NewWebhook(l.Notify, options.Secrets)
	l.Host = &alert.Webhook{Webhook: webhook}
	return err
}

func (l *Loaded) close() {
	for _, opened := range l.OpenBackends {
		opened.Close()
	}
}

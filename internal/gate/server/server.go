// Package server assembles a running gate: data folder, engine, background
// work, and the listeners with their fronts.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/confirm"
	"github.com/interlock/interlock/internal/gate/console"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/mcp"
	"github.com/interlock/interlock/internal/gate/models"
	"github.com/interlock/interlock/internal/gate/monitor"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/policy"
)

// The default listeners.
const (
	DefaultListen         = "127.0.0.1:8700"
	DefaultOperatorListen = "127.0.0.1:8701"
)

// Config describes a gate.
type Config struct {
	Policy                 string // the file
	Data                   Data
	Database               string // a PostgreSQL URL, or "" for SQLite in Data
	Listen, OperatorListen string
	MetricsListen          string // empty for none
	Dev                    bool   // trust the built-in issuer, and no other
	Log                    *slog.Logger
	Secrets                policy.Secrets // may be nil
	Transport
}

func (c Config) logger() *slog.Logger { return cmp.Or(c.Log, slog.New(slog.DiscardHandler)) }

// A Server is a running gate.
type Server struct {
	URL, OperatorURL string
	MetricsURL       string
	Engine           *engine.Engine

	wait func() error
}

// Start returns once the listeners are open. The gate runs until ctx ends.
func Start(ctx context.Context, config Config) (*Server, error) {
	first, err := config.readPolicy()
	if err != nil {
		return nil, err
	}
	a := &assembly{config: config}
	err = a.listen()
	if err == nil {
		err = a.openEngine(ctx, first)
	}
	if err != nil {
		for _, opened := range a.opened {
			opened.Close()
		}
		return nil, err
	}
	return a.run(ctx), nil
}

func (c Config) readPolicy() (*policy.Policy, error) {
	p, err := policy.Load(c.Policy)
	if err == nil && len(p.Issuers) == 0 && !c.Dev {
		err = fmt.Errorf("%s names no issuers, so no token can be valid; add one, or try it out with --dev", c.Policy)
	}
	return p, err
}

// An assembly is the parts of a gate that is starting.
type assembly struct {
	config                     Config
	agents, operators, metrics net.Listener // the last may be nil
	engine                     *engine.Engine
	monitor                    *monitor.Monitor
	opened                     []io.Closer // to close if a later part fails
}

func (a *assembly) listen() (err error) {
	open := func(address string) (net.Listener, error) {
		listener, err := a.config.listen(address)
		if err == nil {
			a.opened = append(a.opened, listener)
		}
		return listener, err
	}
	a.agents, err = open(a.config.Listen)
	if err == nil {
		a.operators, err = open(a.config.OperatorListen)
	}
	if err == nil && a.config.MetricsListen != "" {
		a.metrics, err = open(a.config.MetricsListen)
	}
	return err
}

// openEngine opens the store, checks its record, and loads the first policy.
func (a *assembly) openEngine(ctx context.Context, first *policy.Policy) error {
	config := a.config
	options, err := config.Data.Open(ctx, config.Database)
	if err != nil {
		return err
	}
	a.opened = append(a.opened, options.Store)
	if err := options.Store.Warm(ctx); err != nil {
		return err
	}
	options.Log, options.Secrets, options.Source = config.Log, config.Secrets, config.readPolicy
	// A browser cannot go to "every address".
	browsable := strings.NewReplacer("//[::]:", "//localhost:", "//0.0.0.0:", "//localhost:")
	options.URL, options.OperatorURL = URL(a.agents), browsable.Replace(URL(a.operators))
	if config.Dev {
		options.Dev, err = config.Data.Dev()
		if err != nil {
			return err
		}
	}
	a.monitor, err = monitor.New(ctx, config.logger())
	if err != nil {
		return err
	}
	a.opened = append(a.opened, a.monitor)
	if a.metrics != nil || monitor.Tracing() {
		options.Observer = a.monitor
	}
	a.engine = engine.New(options)
	if err := notary.Of(a.engine).CheckAtStart(ctx); err != nil {
		return err
	}
	return a.engine.Loader().Load(ctx, first, "start-up")
}

// run serves the fronts and does the background work, until ctx ends.
func (a *assembly) run(ctx context.Context) *Server {
	e, log := a.engine, a.config.logger()
	agents := api.Agents(e)
	mcp.Mount(agents, e)
	confirm.Mount(agents, e, log)
	models.Mount(agents, e, log)

	operators := api.Operators(e)
	console.Mount(operators, e, log)

	// Background work outlives the listeners, so that the last checkpoint covers the last request.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	fronts, ctx := errgroup.WithContext(ctx)
	probes := &health{running: ctx, store: e.Store()}
	grace := func() time.Duration { return graceFor(e.Policy()) }
	start := func(listener net.Listener, handler http.Handler) (url string) {
		fronts.Go(func() error { return serve(ctx, listener, probes.around(handler), log, grace) })
		return URL(listener)
	}
	server := &Server{URL: start(a.agents, agents), OperatorURL: start(a.operators, operators), Engine: e}
	if a.metrics != nil {
		server.MetricsURL = start(a.metrics, a.monitor.Metrics(e))
	}

	var all errgroup.Group
	all.Go(func() error {
		defer stopBackground()
		return fronts.Wait()
	})
	all.Go(func() error {
		defer e.Loader().Close()
		record := notary.Of(e)
		e.Run(background, append(record.Jobs(), record.LossCheck())...)
		return errors.Join(record.Checkpoint(context.WithoutCancel(ctx)), a.monitor.Close(), e.Store().Close())
	})
	server.wait = all.Wait
	return server
}

// Wait returns when the gate has stopped.
func (s *Server) Wait() error { return s.wait() }

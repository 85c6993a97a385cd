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
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	source := func() (*policy.Policy, error) {
		p, err := policy.Load(config.Policy)
		if err == nil && len(p.Issuers) == 0 && !config.Dev {
			err = fmt.Errorf("%s names no issuers, so no token can be valid; add one, or try it out with --dev",
				config.Policy)
		}
		return p, err
	}
	first, err := source()
	if err != nil {
		return nil, err
	}
	var opened []io.Closer
	defer func() {
		for i := 0; err != nil && i < len(opened); i++ {
			opened[i].Close()
		}
	}()
	addresses := []string{config.Listen, config.OperatorListen}
	if config.MetricsListen != "" {
		addresses = append(addresses, config.MetricsListen)
	}
	listeners, urls := make([]net.Listener, len(addresses)), [3]string{}
	for i, address := range addresses {
		listeners[i], err = config.listen(address)
		if err != nil {
			return nil, err
		}
		opened, urls[i] = append(opened, listeners[i]), URL(listeners[i])
	}
	options, err := config.Data.Open(ctx, config.Database)
	if err != nil {
		return nil, err
	}
	opened = append(opened, options.Store)
	if err := options.Store.Warm(ctx); err != nil {
		return nil, err
	}
	options.Log, options.Secrets, options.Source = config.Log, config.Secrets, source
	// A browser cannot go to "every address".
	options.OperatorURL = strings.NewReplacer("//[::]:", "//localhost:", "//0.0.0.0:", "//localhost:").Replace(urls[1])
	options.URL = urls[0]
	if config.Dev {
		options.Dev, err = config.Data.Dev()
		if err != nil {
			return nil, err
		}
	}
	watcher, err := monitor.New(ctx, config.logger())
	if err != nil {
		return nil, err
	}
	opened = append(opened, watcher)
	if config.MetricsListen != "" || monitor.Tracing() {
		options.Observer = watcher
	}
	e := engine.New(options)
	record := notary.Of(e)
	if err := record.CheckAtStart(ctx); err != nil {
		return nil, err
	}
	if err := e.Loader().Load(ctx, first, "start-up"); err != nil {
		return nil, err
	}
	agents := api.Agents(e)
	mcp.Mount(agents, e)
	confirm.Mount(agents, e, config.logger())
	models.Mount(agents, e, config.logger())

	operators := api.Operators(e)
	console.Mount(operators, e, config.logger())

	// Background work outlives the listeners, so that the last checkpoint covers the last request.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	fronts, ctx := errgroup.WithContext(ctx)
	probes, grace := &health{running: ctx, store: options.Store}, func() time.Duration { return graceFor(e.Policy()) }
	for i, handler := range []http.Handler{agents, operators, watcher.Metrics(e)}[:len(listeners)] {
		fronts.Go(func() error { return serve(ctx, listeners[i], probes.around(handler), config.logger(), grace) })
	}
	var all errgroup.Group
	all.Go(func() error {
		defer stopBackground()
		return fronts.Wait()
	})
	all.Go(func() error {
		defer e.Loader().Close()
		e.Run(background, record.Jobs()...)
		return errors.Join(record.Checkpoint(context.WithoutCancel(ctx)), watcher.Close(), options.Store.Close())
	})
	return &Server{URL: urls[0], OperatorURL: urls[1], MetricsURL: urls[2], Engine: e, wait: all.Wait}, nil
}

// Wait returns when the gate has stopped.
func (s *Server) Wait() error { return s.wait() }

package forward

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/rules"
)

// A Trial is how one destination took a test.
type Trial struct {
	Destination Destination
	Which       string
	Failure     error
}

// Try sends a test to each destination. It queues nothing at the gate.
func Try(ctx context.Context, config *rules.Config) (trials []Trial) {
	const words = "A test from Interlock."
	host, _ := os.Hostname() // left out if it is not known
	for _, outlet := range outletsOf(config) {
		err := outlet.send(ctx, Message{Version: action.Version, Text: words, Host: host})
		trials = append(trials, Trial{Notifications, outlet.name, err})
	}
	if config.Gate != nil {
		trials = append(trials, Trial{Approvals, config.Gate.URL, tryGate(ctx, config.Gate)})
	}
	test := record(action.Entry{Time: time.Now(), Call: action.Call{Text: words}})
	test.EventName = "interlock.test"
	for _, layer := range config.Layers {
		if layer.OTLP != nil {
			trials = append(trials, Trial{Collectors, layer.OTLP.URL, export(ctx, layer.OTLP, []*logs.LogRecord{test})})
		}
	}
	return trials
}

func tryGate(ctx context.Context, settings *rules.Gate) error {
	client, err := gateClient(settings)
	if err != nil {
		return err
	}
	tools, err := client.Tools(ctx)
	if err == nil && !slices.ContainsFunc(tools, func(tool gate.Tool) bool { return tool.Name == gateTool }) {
		return errors.New("its policy offers this key no tool " + gateTool)
	}
	return err
}

// CheckFiles reads each file of secrets that the config names, and sends nothing.
func CheckFiles(config *rules.Config) (faults []error) {
	check := func(destination Destination, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", destination, err))
		}
	}
	if config.Gate != nil {
		_, err := readSecret(config.Gate.KeyFile)
		check(Approvals, err)
	}
	for _, layer := range config.Layers {
		if layer.Notify != nil && layer.Notify.WebhookFile != "" {
			_, err := readSecret(layer.Notify.WebhookFile)
			check(Notifications, err)
		}
		if layer.OTLP != nil {
			_, err := readHeaders(layer.OTLP.HeadersFile)
			check(Collectors, err)
		}
	}
	return faults
}

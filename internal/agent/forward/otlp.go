package forward

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/rules"
)

// exportAll sends the new lines to each layer's collector.
func (f *Forwarder) exportAll(ctx context.Context, config *rules.Config) {
	marker := filepath.Join(f.State.Dir, action.ExportMarker)
	if !config.Exports() {
		_ = os.Remove(marker) // usually there is none
		return
	}
	failure, sent := os.WriteFile(marker, nil, 0o600), false
	for _, layer := range config.Layers {
		if f.exports[layer.Name] == nil {
			f.exports[layer.Name] = f.newRetry(retryRounds)
		}
		if layer.OTLP == nil || !f.exports[layer.Name].due() {
			continue
		}
		err := f.drain("otlp-"+layer.Name, func(entries []action.Entry) error {
			sent = true
			err := export(ctx, layer.OTLP, records(entries))
			if errors.Is(err, errDropped) {
				failure = errors.Join(failure, err)
				return nil
			}
			return err
		})
		f.exports[layer.Name].after(err)
		failure = errors.Join(failure, err)
	}
	if sent || failure != nil {
		f.note(Collectors, failure)
	}
}

// errDropped is for lines that the collector will never take. Sent again, they would hold up all that follows.
var errDropped = errors.New("lines were dropped")

// export speaks the protocol itself, since the SDK's exporter keeps its queue in memory, and the journal is the queue.
func export(ctx context.Context, to *rules.Collector, records []*logs.LogRecord) error {
	header, err := readHeaders(to.HeadersFile)
	if err != nil {
		return err
	}
	header.Set("Content-Type", "application/x-protobuf")
	host, _ := os.Hostname() // left out if it is not known
	body, err := proto.Marshal(&collector.ExportLogsServiceRequest{ResourceLogs: []*logs.ResourceLogs{{
		Resource: &resource.Resource{Attributes: attributes("service.name", "interlock-guard", "host.name", host)},
		ScopeLogs: []*logs.ScopeLogs{
			{Scope: &common.InstrumentationScope{Name: "interlock.guard"}, LogRecords: records},
		},
	}}})
	if err != nil {
		return err
	}
	const path = "/v1/logs"
	reply, err := post(ctx, strings.TrimSuffix(strings.TrimRight(to.URL, "/"), path)+path, header, body)
	refused, _ := errors.AsType[refusal](err) // any other failure has no status
	if refused.status == http.StatusBadRequest || refused.status == http.StatusRequestEntityTooLarge {
		return fmt.Errorf("%d %w: %w", len(records), errDropped, err)
	}
	var response collector.ExportLogsServiceResponse
	if err != nil || proto.Unmarshal(reply, &response) != nil {
		return err
	}
	if partial := response.GetPartialSuccess(); partial.GetRejectedLogRecords() > 0 {
		return fmt.Errorf("%d %w: %.200s", partial.GetRejectedLogRecords(), errDropped, partial.GetErrorMessage())
	}
	return nil
}

func readHeaders(file string) (http.Header, error) {
	header := http.Header{}
	if file == "" {
		return header, nil
	}
	lines, err := secretLines(file)
	for i, line := range lines {
		name, value, found := strings.Cut(line, ":")
		if !found || strings.ContainsAny(strings.TrimSpace(name), " =") {
			return nil, fmt.Errorf("%s: header %d is not written as `Name: value`", file, i+1)
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, err
}

func records(entries []action.Entry) (all []*logs.LogRecord) {
	for _, entry := range entries {
		all = append(all, record(entry))
	}
	return all
}

func record(entry action.Entry) *logs.LogRecord {
	out := &logs.LogRecord{
		TimeUnixNano:         uint64(entry.Time.UnixNano()),
		ObservedTimeUnixNano: uint64(time.Now().UnixNano()),
		EventName:            "interlock.decision",
		SeverityNumber:       logs.SeverityNumber_SEVERITY_NUMBER_INFO,
		SeverityText:         "INFO",
		Body:                 text(entry.Text),
		Attributes: attributes("session.id", entry.Session, "user.name", entry.User, "interlock.agent", entry.Agent,
			"interlock.call.id", entry.ID, "interlock.tool", entry.Tool, "interlock.arguments", entry.Arguments,
			"interlock.dir", entry.Dir, "interlock.answer", entry.Answer, "interlock.validator", entry.Validator,
			"interlock.reason", entry.Reason, "interlock.through", entry.Through, "interlock.waiting", entry.Waiting,
			"interlock.outcome", entry.Outcome),
	}
	if entry.Answer == "" {
		out.EventName = "interlock.outcome"
	}
	if entry.Answer == "ask" || entry.Answer == "deny" || entry.Through != "" {
		out.SeverityNumber, out.SeverityText = logs.SeverityNumber_SEVERITY_NUMBER_WARN, "WARN"
	}
	return out
}

// attributes takes names and values in turn, and leaves out those that are empty.
func attributes(pairs ...string) (list []*common.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			list = append(list, &common.KeyValue{Key: pairs[i], Value: text(pairs[i+1])})
		}
	}
	return list
}

func text(value string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}
}

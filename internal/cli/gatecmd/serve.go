package gatecmd

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/gate/server"
)

func policyFlag(command *cobra.Command) *cobra.Command {
	command.Flags().String("policy", "policy.yaml", "the policy `file`")
	return command
}

func logger(cmd *cobra.Command) *slog.Logger {
	if flag(cmd, "json") == "true" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

// untilStopped ends at the first interrupt. A second one kills the process.
func untilStopped(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

type listening struct {
	URL         string `json:"url"`
	OperatorURL string `json:"operator_url"`
	MetricsURL  string `json:"metrics_url,omitempty"`
	Policy      string `json:"policy"`
	Data        string `json:"data"`
}

// gcPercent trades memory for speed: a gate keeps little, and each request leaves garbage.
const gcPercent = 300

func serveCommand() *cobra.Command {
	var config server.Config
	command := policyFlag(&cobra.Command{
		Use: "serve", Short: "Run the gate", Args: cobra.NoArgs,
		Long: "Run the gate. SIGHUP reloads the policy, and keeps the old one after an error.\n\nWith " +
			server.DatabaseVariable + " set, the store is that PostgreSQL database, which replicas can share.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			config.Policy, config.Log = flag(cmd, "policy"), logger(cmd)
			config.Database = databaseURL()
			config.Data, err = dataFolder(cmd)
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			hangUps := make(chan os.Signal, 1)
			signal.Notify(hangUps, syscall.SIGHUP)
			gate, err := server.Start(ctx, config)
			if err != nil {
				return err
			}
			go reloadOn(ctx, hangUps, gate, config.Log)
			err = show(cmd,
				listening{gate.URL, gate.OperatorURL, gate.MetricsURL, gate.Engine.Policy().Hash, string(config.Data)},
				func(p printer, l listening) {
					p.line("Agents:\t%s\nOperators:\t%s\nData:\t%s\nPolicy:\t%s",
						l.URL, l.OperatorURL, l.Data, l.Policy)
					if l.MetricsURL != "" {
						p.line("Metrics:\t%s/metrics", l.MetricsURL)
					}
					if config.Dev {
						p.line("Tokens:\tonly from `interlock token mint`, because of --dev")
					}
				})
			if err != nil {
				return err
			}
			return gate.Wait()
		},
	})
	flags := command.Flags()
	flags.StringVar(&config.Listen, "listen", server.DefaultListen, "the `address` for agents and hosts")
	flags.StringVar(&config.OperatorListen, "operator-listen", server.DefaultOperatorListen,
		"the `address` for operators")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "",
		"serve Prometheus metrics, which need no key, at this `address`")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the certificate's private key, a PEM `file`")
	flags.BoolVar(&config.BehindProxy, "behind-proxy", false,
		"allow plain HTTP beyond loopback, because a proxy or a service mesh ends TLS")
	flags.BoolVar(&config.Dev, "dev", false, "trust the built-in issuer in place of the policy's, on loopback only")
	return command
}

func reloadOn(ctx context.Context, signals <-chan os.Signal, gate *server.Server, log *slog.Logger) {
	for range signals {
		if hash, err := gate.Engine.Loader().Reload(ctx, localAdmin().Name); err != nil {
			log.Error("the old policy stays in force", "error", err)
		} else {
			log.Info("policy reloaded", "policy", hash)
		}
	}
}

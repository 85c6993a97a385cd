package gatecmd

import (
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/loopback"
)

func consoleCommand() *cobra.Command {
	return linked("console", "Print a one-time link that signs you in to the console", cobra.NoArgs,
		func(cmd *cobra.Command, _ []string, link api.Link) error {
			made, err := api.ConsoleLink.Call(cmd.Context(), link, struct{}{})
			if err != nil {
				return err
			}
			// Through a tunnel or a container's port, the gate's own loopback is not this machine's.
			address, invalid := url.Parse(made.URL)
			if invalid == nil && link.URL != "" && loopback.Is(address.Hostname()) {
				made.URL = strings.TrimSuffix(link.URL, "/") + address.RequestURI()
			}
			return show(cmd, made, func(p printer, made login.Link) {
				p.line("%s\n\nIt signs you in as %s (%s). It works once, until %s.",
					made.URL, made.Name, identity.JoinRoles(made.Roles), stamp(made.Expires))
				if link.Engine != nil {
					p.line("To approve, make the link with your own key in %s.", operatorKeyVariable)
				}
			})
		})
}

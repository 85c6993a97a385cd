package policy

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Console is where people reach the console, and how they sign in.
type Console struct {
	// The operators' listener as people reach it, with no path. Alerts and sign-in links use it. Default: the
	// listener's own address.
	URL string `yaml:"url"`
	// Sign-in through an identity provider. Register URL/console/callback with it.
	OIDC *ConsoleOIDC `yaml:"oidc"`
}

// ConsoleOIDC is the console as a client of an OpenID Connect provider.
type ConsoleOIDC struct {
	// The provider's iss, exactly.
	Issuer   string `yaml:"issuer" required:""`
	ClientID string `yaml:"client_id" required:""`
	// Leave it out for a public client. PKCE is always used.
	ClientSecret *Secret `yaml:"client_secret"`
	// Asked for besides openid. Default: email, profile.
	Scopes []string `yaml:"scopes"`
	// Which claim of the ID token, or of UserInfo, gives what: a claim's exact name, or a dotted path.
	Claims ConsoleClaims `yaml:"claims"`
	// The groups that have each role. Anyone else is refused.
	Roles ConsoleRoles `yaml:"roles" required:""`
}

// ConsoleClaims maps an ID token onto a person.
type ConsoleClaims struct {
	// The person, in the audit log and for dual control. Default: email.
	Name string `yaml:"name"`
	// A list, or one value. Default: groups.
	Groups string `yaml:"groups"`
	// Their own member ID, whose intents they cannot approve. Default: as in the entry of issuers with the same URL, or
	// sub.
	Member string `yaml:"member"`
}

// ConsoleRoles lists the groups that have each role.
type ConsoleRoles struct {
	Viewer   []string `yaml:"viewer"`
	Approver []string `yaml:"approver"`
	Operator []string `yaml:"operator"`
}

// Groups lists every group that has a role.
func (r ConsoleRoles) Groups() []string { return slices.Concat(r.Viewer, r.Approver, r.Operator) }

func (l *loader) console(console *Console, at place) {
	if console.URL != "" {
		l.address(console.URL, false, at.At("url"))
		console.URL = strings.TrimSuffix(strings.TrimSuffix(console.URL, "/"), "/console")
		if address, err := url.Parse(console.URL); err == nil {
			l.require(address.Path+address.RawQuery+address.Fragment == "", at.At("url"),
				"the console needs a host of its own, with no path, such as https://gate.example.com")
		}
	}
	client := console.OIDC
	if client == nil {
		return
	}
	at = at.At("oidc")
	l.require(console.URL != "", at, "oidc needs console.url, for the provider to send people back to")
	l.address(client.Issuer, false, at.At("issuer"))
	l.require(client.ClientID != "", at, "oidc needs a client_id")
	if client.ClientSecret != nil {
		l.secret(client.ClientSecret, at.At("client_secret"))
	}
	groups := client.Roles.Groups()
	l.require(len(groups) > 0 && !slices.Contains(groups, ""), at.At("roles"),
		"roles must name the groups that are viewer, approver or operator, or nobody can sign in")
	if client.Scopes == nil {
		client.Scopes = []string{"email", "profile"}
	}
	claims := &client.Claims
	for _, issuer := range l.policy.Issuers {
		if issuer != nil && issuer.URL == client.Issuer {
			claims.Member = cmp.Or(claims.Member, issuer.Claims.Member)
		}
	}
	claims.Name, claims.Groups, claims.Member = cmp.Or(claims.Name, "email"), cmp.Or(claims.Groups,
		"groups"), cmp.Or(claims.Member, "sub")
}

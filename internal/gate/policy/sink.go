package policy

import (
	"cmp"
	"regexp"
	"slices"
)

// Severity is how urgent an alert is.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

func severities() []string { return []string{string(Info), string(Warning), string(Critical)} }

// A Sink receives alerts. Exactly one kind is set.
type Sink struct {
	Webhook      *Webhook      `yaml:"webhook"`
	PagerDuty    *PagerDuty    `yaml:"pagerduty"`
	Slack        *Slack        `yaml:"slack"`
	Alertmanager *Alertmanager `yaml:"alertmanager"`
	// Default: critical for pagerduty, info for webhook, otherwise warning.
	MinSeverity Severity `yaml:"min_severity" enum:"info,warning,critical"`
}

// Wants reports whether the sink takes alerts of a severity.
func (s *Sink) Wants(severity Severity) bool {
	return slices.Index(severities(), string(severity)) >= slices.Index(severities(), string(s.MinSeverity))
}

// PagerDuty is an Events API v2 integration.
type PagerDuty struct {
	// The integration key, of 32 characters.
	RoutingKey Secret `yaml:"routing_key" required:""`
	// Default: https://events.pagerduty.com/v2/enqueue.
	URL string `yaml:"url"`
}

// Slack is an incoming webhook.
type Slack struct {
	// The webhook's address, which is its secret.
	URL Secret `yaml:"url" required:""`
}

// Alertmanager is one Prometheus Alertmanager. A cluster takes a sink for each member.
type Alertmanager struct {
	// Its address, without /api/v2/alerts.
	URL string `yaml:"url" required:""`
	// A bearer token, or with username a password.
	Token *Secret `yaml:"token"`
	// For basic authentication.
	Username string `yaml:"username"`
	// More labels for every alert.
	Labels map[string]string `yaml:"labels"`
	// Allow http beyond loopback, where the network itself is trusted.
	AllowHTTP bool `yaml:"allow_http"`
}

func (l *loader) sink(name string, sink *Sink, at place) {
	var kinds int
	usual := Warning
	if sink.Webhook != nil {
		kinds, usual = kinds+1, Info
		l.webhook(sink.Webhook, at.At("webhook"))
	}
	if pager := sink.PagerDuty; pager != nil {
		kinds, usual = kinds+1, Critical
		pager.URL = cmp.Or(pager.URL, "https://events.pagerduty.com/v2/enqueue")
		l.address(pager.URL, false, at.At("pagerduty", "url"))
		l.secret(&pager.RoutingKey, at.At("pagerduty", "routing_key"))
	}
	if sink.Slack != nil {
		kinds++
		l.secret(&sink.Slack.URL, at.At("slack", "url"))
	}
	if sink.Alertmanager != nil {
		kinds++
		l.alertmanager(sink.Alertmanager, at.At("alertmanager"))
	}
	l.require(kinds == 1, at, "sink %s needs exactly one of webhook, pagerduty, slack and alertmanager", name)
	sink.MinSeverity = cmp.Or(sink.MinSeverity, usual)
	oneOf(l, &sink.MinSeverity, at, "min_severity", severities()...)
}

func (l *loader) alertmanager(manager *Alertmanager, at place) {
	l.address(manager.URL, manager.AllowHTTP, at.At("url"))
	if manager.Token != nil {
		l.secret(manager.Token, at.At("token"))
	}
	l.require(manager.Username == "" || manager.Token != nil, at.At("username"),
		"a username needs its password in token")
	name := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	for label := range manager.Labels {
		l.require(name.MatchString(label), at.At("labels", label),
			"a label's name is letters, digits and _, and does not start with a digit")
		l.require(!slices.Contains([]string{"alertname", "severity", "cause", "intent"}, label), at.At("labels", label),
			"the gate sets %s itself", label)
	}
}

package policy

import "strings"

// A decision names its rule by the rule's path in the policy, or by one of these. The audit log keeps the names.
const (
	RuleCredentials = "credentials"
	RuleQuarantine  = "quarantine"
	RulePins        = "pins"
	RuleStrikes     = "high_risk_denials"
)

const budgetRules = "budgets."

// IsBudgetRule reports whether a rule is one of the policy's budgets.
func IsBudgetRule(rule string) bool { return strings.HasPrefix(rule, budgetRules) }

// IsFactsRule reports whether a rule is a tool's look-up of facts.
func IsFactsRule(rule string) bool { return strings.HasSuffix(rule, ".facts") }

// IsKeyRule reports whether a rule is a tool's need for an idempotency key.
func IsKeyRule(rule string) bool { return strings.HasSuffix(rule, ".idempotency_key") }

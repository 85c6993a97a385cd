package redact

import (
	"slices"
	"strings"
)

// MayBeCredential reports whether a variable's value has a recognisable credential in it, or a stretch that looks made
// by a machine, as a key in a link does. It errs towards yes, and so suits only withholding an approval.
func MayBeCredential(value string) bool {
	if Secrets(value) != value || HoldsToken(value) || containsAny(strings.ToLower(value), "pwd=", "key=", "sig=") {
		return true
	}
	if before, _, found := strings.Cut(value, "@"); found && strings.Contains(before, ":") && value[0] != '/' {
		return true // user:password@host
	}
	isPath := strings.HasPrefix(value, "/") && !strings.ContainsAny(value, "+=") && strings.Count(value, "/") > 1
	return !isPath && slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(part string) bool {
		return len(part) >= 16 && strings.ContainsAny(part, "0123456789")
	})
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\n/\\:;,.=?&", r) }

// AddressName reports whether a variable is named like the address of a proxy, a package index or a data source. Such
// an address is usually no secret, but it may have a password in it.
func AddressName(name string) bool {
	name = strings.ToUpper(name)
	endings := []string{"PROXY", "_INDEX_URL", "_DSN", "_INDEX", "_REGISTRY"}
	return name != "NO_PROXY" && name != "GONOPROXY" &&
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

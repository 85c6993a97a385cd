package decide

// TrippedDetail is the detail of a denial by this scope's breaker. It is part of the audit log's format, since nothing
// else in the entry says which breaker it was.
func (s Scope) TrippedDetail() string { return string(s) + " is tripped" }

package policy

// CallerActs reports whether a tool's calls are carried out by whoever sent them.
func (p *Policy) CallerActs(tool string) bool {
	contract := p.Tools[tool]
	if contract == nil {
		return false
	}
	backend := p.Backends[contract.Backend]
	return backend != nil && backend.Caller
}

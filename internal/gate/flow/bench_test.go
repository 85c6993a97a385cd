package flow

import (
	"strconv"
	"testing"
)

// inSession is a memory that holds so many results of ten IDs.
func inSession(results int) *Memory {
	m := newMemory(Exact, Links)
	m.Settings.Sources["list.id"] = []Match{Exact}
	m.RememberText("Please send my order to Gartenstrasse 12, Potsdam.", Voucher{Source: Member})
	m.Send(Sent{Values: []string{"Ring twice."}}, true)
	for i := range results {
		m.Learn(numbered(strconv.Itoa(i)+"-", 10), Voucher{Source: "list.id"})
	}
	return m
}

func BenchmarkWrite(b *testing.B) {
	for _, results := range []int{1, 200, 4000} {
		b.Run(strconv.Itoa(results), func(b *testing.B) {
			m := inSession(results)
			for i := 0; b.Loop(); i++ {
				if !m.passes(Exact, "0-1", "list.id") || !m.passes(Exact, "Gartenstrasse 12", Member) {
					b.Fatal("a known value was not found")
				}
				m.Send(Sent{Values: []string{"0-1", "Ring twice, and ask for flat " + strconv.Itoa(i)}}, true)
			}
		})
	}
}

func BenchmarkLearn(b *testing.B) {
	const results = 200
	for b.Loop() {
		inSession(results)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*results), "ns/result")
}

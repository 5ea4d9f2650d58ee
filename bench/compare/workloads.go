package main

import (
	"slices"

	"github.com/contentd/contentd/bench/internal/contender"
	"github.com/contentd/contentd/bench/internal/load"
	"github.com/contentd/contentd/bench/internal/send"
)

// workload is a load, and who gets it how.
type workload struct {
	name, title string
	table       string
	make        func(*load.Corpus) load.Load
	entries     []entry
	// judge adds the targets that rest on this load.
	judge func(*report, results)
}

// entry is one row of a table.
type entry struct {
	contender *contender.Contender
	via       *send.Interface
	// forward has contentd also pass the spans on. The Collector never does.
	forward bool
	// every gives a slow contender only every nth trace.
	every int
}

var (
	write       = entry{contender: contender.Write, via: send.OTLP}
	writeUpload = entry{contender: contender.Write, via: send.Upload}
	allRoles    = entry{contender: contender.AllRoles, via: send.OTLP}
	plain       = entry{contender: contender.Plain, via: send.OTLP}
	redacting   = entry{contender: contender.Redacting, via: send.OTLP}
	// The redacting Collector's rate hardly depends on how much it is sent.
	redactingSome = entry{contender: contender.Redacting, via: send.OTLP, every: 10}
)

// pair is contentd and the plain Collector on one interface.
func pair(via *send.Interface) []entry {
	return []entry{{contender: contender.Write, via: via}, {contender: contender.Plain, via: via}}
}

const (
	mainTable      = "Agent transcripts"
	wideTable      = "Loads with few repeats, or of unusual size"
	interfaceTable = "Other interfaces"
)

var workloads = []workload{
	{"transcripts", "All", mainTable, (*load.Corpus).Transcripts, []entry{write, writeUpload, allRoles, plain, redacting}, judgeTranscripts},
	{"support", "Support", mainTable, (*load.Corpus).Support, []entry{write, writeUpload, plain, redactingSome}, nil},
	{"coding", "Coding", mainTable, (*load.Corpus).Coding, []entry{write, writeUpload, plain, redactingSome}, nil},
	{"fresh", "30 KB, no repeats", wideTable, (*load.Corpus).Fresh, []entry{write, writeUpload, plain, redactingSome}, judgeFresh},
	{"single-turn", "Single-turn calls", wideTable, (*load.Corpus).SingleTurn, pair(send.OTLP), nil},
	{"retrieval", "Retrieval", wideTable, (*load.Corpus).Retrieval, pair(send.OTLP), nil},
	{"tiny", "200-byte payloads", wideTable, (*load.Corpus).Tiny, pair(send.OTLP), nil},
	{"sliding", "Sliding window", wideTable, (*load.Corpus).Sliding, pair(send.OTLP), nil},
	{"many-spans", "10,000 spans", wideTable, (*load.Corpus).ManySpans, pair(send.OTLP), nil},
	{"tenfold", "Ten times the size", wideTable, (*load.Corpus).Tenfold, pair(send.OTLP), nil},
	{"encodings", "Transcripts", interfaceTable, (*load.Corpus).Transcripts, slices.Concat(pair(send.OTLPGRPC), pair(send.OTLPGzip), pair(send.OTLPJSON)), nil},
	{"forward", "Transcripts", interfaceTable, (*load.Corpus).Transcripts, []entry{{contender: contender.Write, via: send.OTLP, forward: true}, plain}, nil},
}

func judgeTranscripts(r *report, all results) {
	ours := all[write]
	if ours == nil {
		return
	}
	if peer := all[plain]; peer != nil {
		r.atLeast("Transcripts per CPU-second, against the plain Collector", ours.rate()/peer.rate(), 2, "%sx")
	}
	if peer := all[redacting]; peer != nil {
		r.atLeast("The same, against the redacting Collector", ours.rate()/peer.rate(), 85, "%sx")
	}
	if upload := all[writeUpload]; upload != nil {
		r.atLeast("The same through `Upload`, against OTLP", upload.rate()/ours.rate(), 0.8, "%sx")
	}
	r.atMost("Peak memory on transcripts", all.writerPeakMiB(), 200, "%s MiB")
	r.atLeast("Bytes sent for each one stored, journal included", ratio(ours.sent, ours.stored()), 40, "%s")
	r.atMost("PUTs for a trace", ratio(ours.puts(), len(ours.load)), 1.1, "%s")

	// Dollars for one PUT, and for one byte kept a month.
	const putPrice, bytePrice = 0.005 / 1000, 0.023 / (1 << 30)
	table := r.table("A million traces like these", "Server", "PUTs", "GB stored", "CPU hours", "$ for PUTs", "$ a month for storage")
	for _, e := range []entry{write, plain, redacting} {
		if result := all[e]; result != nil {
			scale := 1e6 / float64(len(result.load))
			puts, stored := scale*float64(result.puts()), scale*float64(result.stored())
			hours := scale * megabytes(result.sent) / result.rate() / 3600
			table.add(e.contender.Title, figure(puts), figure(stored/1e9), figure(hours), figure(puts*putPrice), figure(stored*bytePrice))
		}
	}
}

func judgeFresh(r *report, all results) {
	ours := all[write]
	if ours == nil {
		return
	}
	if peer := all[redactingSome]; peer != nil {
		r.atLeast("30 KB payloads with no repeats, against the redacting Collector", ours.rate()/peer.rate(), 12, "%sx")
	}
	r.atMost("Peak memory on those payloads", all.writerPeakMiB(), 200, "%s MiB")
}

// writerPeakMiB is a write node's peak on the worse of its interfaces.
func (all results) writerPeakMiB() (peak float64) {
	for e, r := range all {
		if e.contender == contender.Write {
			peak = max(peak, r.peakMiB())
		}
	}
	return peak
}

package catalog

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/contentd/contentd/internal/codec/wire"
	"github.com/contentd/contentd/internal/format/journal"
	"github.com/contentd/contentd/internal/ref"
)

// A trace's entries are stored as protobuf fields, at a third of the size of
// their JSON, and then a checksum, since SQLite has none.
const (
	fieldSegment protowire.Number = 1
	fieldError   protowire.Number = 2
	firstList    protowire.Number = 3
	firstTime    protowire.Number = 20
	firstCount   protowire.Number = 30
	firstAmount  protowire.Number = 40
)

func (e *entry) lists() []*[]string { return append(e.Lists(), &e.Values) }

func (e *entry) times() []*time.Time {
	return []*time.Time{&e.hour, &e.FirstReceived, &e.LastReceived, &e.Start, &e.End}
}

func (e *entry) counts() []*int {
	return []*int{&e.Spans, &e.Payloads, &e.ContentBytes, &e.InputTokens, &e.OutputTokens}
}

func (e *entry) amounts() []*float64 { return []*float64{&e.CostUSD, &e.RunCostUSD} }

func encodeEntries(entries []entry) []byte {
	b := make([]byte, 0, 512)
	for i := range entries {
		var start int
		b, start = wire.Open(b, 1)
		b = wire.Close(entries[i].append(b), start)
	}
	return binary.BigEndian.AppendUint32(b, checksum(entries[0].Tenant, entries[0].Trace, b))
}

func (e *entry) append(b []byte) []byte {
	b = wire.AppendText(b, fieldSegment, e.Segment)
	b = wire.AppendVarint(b, fieldError, protowire.EncodeBool(e.Error))
	for i, list := range e.lists() {
		for _, text := range *list {
			b = wire.AppendText(b, firstList+protowire.Number(i), text)
		}
	}
	for i, t := range e.times() {
		b = wire.AppendFixed64(b, firstTime+protowire.Number(i), uint64(toNanos(*t)))
	}
	for i, count := range e.counts() {
		b = wire.AppendVarint(b, firstCount+protowire.Number(i), uint64(*count))
	}
	for i, amount := range e.amounts() {
		b = wire.AppendFixed64(b, firstAmount+protowire.Number(i), math.Float64bits(*amount))
	}
	return b
}

func decodeEntries(tenant string, id ref.TraceID, column []byte) (entries []entry, err error) {
	end := len(column) - crc32.Size
	if end <= 0 || binary.BigEndian.Uint32(column[end:]) != checksum(tenant, id, column[:end]) {
		return nil, fmt.Errorf("%w: a row fails its checksum", errDamaged)
	}
	r := wire.Read(column[:end])
	for r.Next() {
		e := entry{Entry: journal.Entry{Version: journal.Version, Tenant: tenant, Trace: id}}
		r.Check(e.read(r.Bytes))
		entries = append(entries, e)
	}
	return entries, r.Err()
}

func (e *entry) read(message []byte) error {
	lists, times, counts, amounts := e.lists(), e.times(), e.counts(), e.amounts()
	r := wire.Read(message)
	for r.Next() {
		switch field := r.Field; {
		case field >= firstAmount:
			*amounts[field-firstAmount] = math.Float64frombits(r.Number)
		case field >= firstCount:
			*counts[field-firstCount] = int(r.Number)
		case field >= firstTime:
			*times[field-firstTime] = fromNanos(int64(r.Number))
		case field >= firstList:
			*lists[field-firstList] = append(*lists[field-firstList], r.Text())
		case field == fieldError:
			e.Error = true
		case field == fieldSegment:
			e.Segment = r.Text()
		}
	}
	return r.Err()
}

func checksum(tenant string, id ref.TraceID, fields []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(append(id[:], tenant...)), crc32.IEEETable, fields)
}

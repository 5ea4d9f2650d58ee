package redact

import (
	"bytes"
	"iter"
)

const maxColumns = 64

// table is the CSV, TSV or Markdown table that the pass is in.
type table struct {
	columns   int // 0 outside a table
	delimiter byte
	telling   bool // some header names a kind of value
	fields    [maxColumns]field
}

// tableLine reads a line as a row of the current table, or as a new header.
func (s *scanner) tableLine(start, end int) {
	line, t := s.b[start:end], &s.table
	if t.columns > 0 {
		if len(bytes.Trim(line, "+-=|: \r")) == 0 {
			return // a rule
		}
		if bytes.IndexByte(line, t.delimiter) >= 0 {
			s.tableRow(start, end)
			return
		}
		t.columns = 0
	}
	listItem := is(line[0], cSpace) && bytes.IndexByte(line, '|') < 0 && bytes.Count(line, []byte(",")) < 2
	if len(line) > 2048 || oneOf(line[len(line)-1], ".,:") || listItem {
		return
	}
	for _, delimiter := range []byte("|\t,;") {
		if n := bytes.IndexByte(line[:min(len(line), 48)], delimiter); n >= 0 {
			s.tableHeader(start, end, delimiter)
			return
		}
	}
}

func (s *scanner) tableHeader(start, end int, delimiter byte) {
	t, columns, telling := &s.table, 0, false
	for cell := range s.cells(start, end, delimiter) {
		header := s.b[cell.start:cell.end]
		if !isHeader(header) {
			return
		}
		if columns < maxColumns {
			f := s.keyInfo(header).field
			t.fields[columns], telling = f, telling || f != none && f <= pin || f == kept
			columns++
		}
	}
	// Prose has commas too, but its next line does not have just as many.
	next := s.b[min(end+1, len(s.b)):s.lineEnd(min(end+1, len(s.b)), 4096)]
	aligned := columns > 1 && bytes.Count(next, []byte{delimiter}) >= columns-1
	if delimiter == '|' || telling && aligned && !isDigit(s.at(s.skipSpaces(start))) {
		t.columns, t.delimiter, t.telling = columns, delimiter, telling
	}
}

// isHeader tells a column's title from data, code and a piece of a sentence.
func isHeader(cell []byte) bool {
	return len(cell) <= 40 && bytes.Count(cell, []byte(" ")) <= 3 && countDigits(cell) <= 2 &&
		!bytes.ContainsAny(cell, ":=") && !bytes.Contains(cell, []byte("import ")) && !bytes.HasPrefix(cell, []byte("and "))
}

func (s *scanner) tableRow(start, end int) {
	t, column, label := &s.table, 0, none
	personalRow := setOf(t.fields[:t.columns]...)&personal != 0
	for cell := range s.cells(start, end, t.delimiter) {
		if column == t.columns {
			return
		}
		f := t.fields[column]
		if f == none || f == inherited {
			f = label // a table of labels and values
		}
		mark := len(s.edits)
		if s.keyed(f, cell.start, cell.end) && f == kept && cell.end > cell.start {
			s.add(custom, cell.start, cell.end, "").state = keptWhole
		}
		if f == anyName && personalRow {
			s.confirm(mark, len(s.edits), "a name beside personal columns")
		}
		label = none
		if t.delimiter == '|' && !t.telling {
			label = s.keyInfo(s.b[cell.start:cell.end]).field
		}
		column++
	}
}

// insertedRows reads SQL's `(columns) VALUES (row), (row)` as a table, given its keyword.
func (s *scanner) insertedRows(start, end int) {
	last := s.skipBack(start, cSpace|cAt, 40) - 1
	from := max(last-1024, 0)
	if s.at(last) != ')' {
		return
	}
	t := &s.table
	*t = table{delimiter: ',', telling: true}
	for cell := range s.cells(from+bytes.LastIndexAny(s.b[from:last], "()")+1, last, ',') {
		if t.columns < maxColumns {
			t.fields[t.columns] = s.keyInfo(s.b[cell.start:cell.end]).field
			t.columns++
		}
	}
	for open := skipBlank(s.b, end); s.at(open) == '('; open = skipBlank(s.b, end+len("),")) {
		for end = open + 1; end < len(s.b) && s.b[end] != ')' && !s.hasAt(end, "VALUES"); {
			end++
		}
		if s.tableRow(open+1, end); !s.hasAt(end, "),") {
			break
		}
	}
	t.columns = 0
}

// cells yields the cells of a line, without their padding and quotes.
func (s *scanner) cells(start, end int, delimiter byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		inQuotes := false
		for i := start; i <= end; i++ {
			if i < end && (s.b[i] != delimiter || inQuotes) {
				single := s.b[i] == '\'' && s.at(s.skipSpaces(start)) == '\''
				inQuotes = inQuotes != ((s.b[i] == '"' || single) && delimiter != '|')
				continue
			}
			from, to := trim(s.b, start, i)
			for to-from >= 2 && s.b[from] == s.b[to-1] && (isQuote(s.b[from]) || s.b[from] == '*') {
				from, to = from+1, to-1
			}
			if !yield(span{from, to}) {
				return
			}
			start = i + 1
		}
	}
}

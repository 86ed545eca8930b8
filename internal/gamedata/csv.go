// Package gamedata reads and generates the tile maps and match frames that the
// examples, tests and benchmarks run on, and makes up a lossy network for them.
// docs/performance.md describes the files.
package gamedata

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Row is the numbers of one line, in the order in which they were asked for.
type Row []float64

// ReadCSV calls use with the named columns of each row of a CSV file, which may
// be gzipped. It stops at the first error, and adds the file and line to it.
func ReadCSV(path string, columns []string, use func(Row) error) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	in := csv.NewReader(bytes.NewReader(text))
	in.Comma = separator(text)
	in.FieldsPerRecord = -1
	in.ReuseRecord = true
	var places []int // of the columns, once the header has been read
	width, rows, row := 0, 0, make(Row, len(columns))
	for {
		record, err := in.Read()
		switch {
		case errors.Is(err, io.EOF) && rows == 0:
			return fmt.Errorf("%s has no rows of data", path)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case !slices.ContainsFunc(record, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
			continue
		case places == nil:
			width = len(record)
			places, err = findColumns(record, columns)
		case len(record) != width:
			err = fmt.Errorf("%d values for the %d columns of the header", len(record), width)
		default:
			if err = parseRow(row, record, places, columns); err == nil {
				err = use(row)
			}
			rows++
		}
		if err != nil {
			line, _ := in.FieldPos(0)
			return fmt.Errorf("%s, line %d: %w", path, line, err)
		}
	}
}

func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(text, []byte{0x1f, 0x8b}) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(text)); err == nil {
			text, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is a damaged gzip file: %w", path, err)
		}
	}
	if bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as CSV in UTF-8", path)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, nil
}

// separator returns the one that the header uses.
func separator(text []byte) rune {
	header, _ := bufio.NewReader(bytes.NewReader(bytes.TrimSpace(text))).ReadString('\n')
	if i := strings.IndexAny(header, ",;\t|"); i >= 0 {
		return rune(header[i])
	}
	return ','
}

func findColumns(header, columns []string) ([]int, error) {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = strings.ToLower(strings.TrimSpace(name))
	}
	places := make([]int, len(columns))
	for i, column := range columns {
		places[i] = slices.Index(names, column)
		if places[i] < 0 {
			return nil, fmt.Errorf("the header has no column %q; the first line must name %s", column, strings.Join(columns, ", "))
		}
		if slices.Contains(names[places[i]+1:], column) {
			return nil, fmt.Errorf("the header has the column %q twice", column)
		}
	}
	return places, nil
}

func parseRow(row Row, record []string, places []int, columns []string) (err error) {
	for i, place := range places {
		if row[i], err = strconv.ParseFloat(strings.TrimSpace(record[place]), 64); err != nil {
			return fmt.Errorf("%s is %q, which is not a number", columns[i], record[place])
		}
	}
	return nil
}

// A column is one of whole numbers from lo to hi.
type column struct {
	name   string
	lo, hi int32
}

// readIntegers is ReadCSV for columns of whole numbers.
func readIntegers(path string, columns []column, use func([]int32)) error {
	names := make([]string, len(columns))
	numbers := make([]int32, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return ReadCSV(path, names, func(row Row) error {
		for i, c := range columns {
			v := row[i]
			if v != math.Trunc(v) || v < float64(c.lo) || v > float64(c.hi) {
				return fmt.Errorf("%s is %v, which is not a whole number from %d to %d", c.name, v, c.lo, c.hi)
			}
			numbers[i] = int32(v)
		}
		use(numbers)
		return nil
	})
}

package inspect_test

import (
	"database/sql"
	"testing"

	"github.com/fatih/structtag"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/inspect"
)

func TestSuggestLeavesOthersSourceAlone(t *testing.T) {
	type Own struct{ Level int64 }
	type Row struct {
		Own      Own
		Standard sql.NullInt64
		Library  structtag.Tag
	}
	var rows []Row
	for i := range int64(50) {
		rows = append(rows, Row{Own{i}, sql.NullInt64{Int64: i, Valid: true}, structtag.Tag{Key: "always"}})
	}
	advice, err := inspect.Suggest(rows)
	require.NoError(t, err)
	var fields []string
	for _, s := range append(advice.Safe, advice.Narrowing...) {
		require.Regexp(t, `^(Row|Own)\.`, s.Field)
		fields = append(fields, s.Field)
	}
	require.Contains(t, fields, "Own.Level")
}

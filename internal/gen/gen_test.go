package gen

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/desc"
)

func TestNames(t *testing.T) {
	require.Equal(t, []string{"ChatAck", "N9Lives", "Élan", ""}, Map([]string{"chat.ack", "9 lives", "élan", "*/"}, Pascal))
	require.Equal(t, []string{"id", "urlPath", "ids", "hp2", "世界"}, Map([]string{"ID", "URLPath", "IDs", "HP2", "世界"}, Camel))
}

func TestMessagesOfPackagesWithOneNameAreNotTakenForOne(t *testing.T) {
	in := Input{Source: func([]string) map[string]*Notes { return nil }}
	for _, path := range []string{"v1/chat", "v2/chat"} {
		line := &desc.String{GoName: desc.GoName{Name: "Line", Package: path, Text: "chat.Line"}}
		in.Messages = append(in.Messages, &desc.Message{Root: &desc.Field{Type: line}})
	}
	_, err := NewModel(in)
	require.ErrorContains(t, err, `{"v2/chat.Line": "OtherLine"}`)

	in.Names = map[string]string{"v2/chat.Line": "OtherLine"}
	m, err := NewModel(in)
	require.NoError(t, err)
	require.Equal(t, []string{"Line", "OtherLine"}, Map(m.Roots, func(root Root) string { return root.Name }))
}

func TestTextStaysText(t *testing.T) {
	require.Equal(t, `"\\\"\u000a\u003c\ud83d\ude00"`, Quote("\\\"\n<😀"))
	require.Equal(t, []string{"a b c", "d"}, CommentLines("a\u2028b\u202ec\r\nd\n"))
}

func TestBare(t *testing.T) {
	require.Equal(t, []string{"(a) | b", "(a) | (b)", "f(a)", "a"}, Map([]string{"((a) | b)", "(a) | (b)", "f(a)", "a"}, Bare))
}

func TestAFileIsIndentedByItsBrackets(t *testing.T) {
	f := File{Indent: "  "}
	f.Line("if (a) {\nb(%d);\n} else {\n\n}", 1)
	require.Equal(t, "if (a) {\n  b(1);\n} else {\n\n}\n", f.String())
}

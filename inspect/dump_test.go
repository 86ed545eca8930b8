package inspect_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
)

var unhex = testutil.Hex

func parts(p *inspect.Packet) (lines []string) {
	for _, part := range p.Parts {
		lines = append(lines, fmt.Sprintf("%s|%s|%d", part.Path, part.Value, part.Bits))
	}
	return lines
}

func TestDumpOfContainers(t *testing.T) {
	type Bag struct {
		Slots  []uint8 `pk:"bits=5"`
		Prices map[string]*uint8
	}
	p := inspect.Dump[Bag](unhex("02 41 04 01 0161 09"))
	require.NoError(t, p.Err)
	require.Equal(t, []string{
		"Bag.Slots|length 2|8", "Bag.Slots[0]|1|5", "Bag.Slots[1]|2|5",
		"Bag.Prices|length 1|8", "Bag.Prices[key]|length 1|8", `Bag.Prices[key]|"a"|8`,
		`Bag.Prices["a"]|follows|1`, `Bag.Prices["a"]|9|8`, "|unused|5",
	}, parts(p))
}

func TestDumpShowsAllThatDecodedAndWhyItStopped(t *testing.T) {
	type Move struct {
		X    uint8
		Turn uint8 `pk:"min=0,max=2"`
		Y    uint8
	}
	p := inspect.Dump[Move](unhex("07 03 09"))
	require.ErrorIs(t, p.Err, pk.ErrInvalid)
	require.Equal(t, []string{"Move.X|7|8", "|not decoded|16"}, parts(p))
	require.Contains(t, p.String(), "Stopped: pk: Move.Turn at byte 1")
	require.Contains(t, textOf(t, p.SVG()), "Stopped: pk: Move.Turn at byte 1")

	p = inspect.Dump[Move](unhex("07 02 09 ee"))
	require.ErrorContains(t, p.Err, "1 byte(s) left over")
	require.Equal(t, []string{"Move.X|7|8", "Move.Turn|2|2", "Move.Y|9|8", "|unused|6", "|not decoded|8"}, parts(p))
	require.ErrorIs(t, inspect.Dump[chan int](nil).Err, pk.ErrType)
}

func TestDumpOfPipePackets(t *testing.T) {
	type Player struct {
		Level uint8
		Speed uint8 `pk:"since=2"`
	}
	protocol := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Player]("player", 1)})
	p := inspect.DumpPipe(unhex("01 07 08  01 09"), protocol, 0)
	require.ErrorIs(t, p.Err, pk.ErrTruncated)
	require.Equal(t, []string{"player|code 1|8", "player.Level|7|8", "player.Speed|8|8", "player|code 1|8", "player.Level|9|8"}, parts(p))
	require.ErrorContains(t, inspect.DumpPipe(unhex("01 07 08"), protocol, 1).Err, "at byte 2: invalid input: no pipe has code 8")
	require.ErrorIs(t, inspect.DumpPipe(nil, protocol, 3).Err, pipe.ErrMismatch)

	p = inspect.DumpDatagram(unhex("01 874549  01 07"), protocol)
	require.NoError(t, p.Err)
	require.Equal(t, []string{"|the check of version 1|32", "player|code 1|8", "player.Level|7|8"}, parts(p))
	require.ErrorIs(t, inspect.DumpDatagram(unhex("01 000000  01 07"), protocol).Err, pipe.ErrMismatch)
}

// textOf returns the text of a picture, which must be well formed and inert.
func textOf(t *testing.T, svg string) string {
	t.Helper()
	var text strings.Builder
	for in := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			require.Contains(t, []string{"svg", "rect", "text", "g", "title"}, token.Name.Local)
		case xml.CharData:
			text.Write(token)
		}
	}
}

// A label's translator hands a packet's text on as it is, or in an error.
type label struct{ text string }

type labelTranslator struct{}

func (labelTranslator) ToBytes(w *pk.Writer, l label) error {
	w.WriteString(l.text)
	return nil
}

func (labelTranslator) FromBytes(r *pk.Reader) (label, error) {
	text := r.ReadString()
	if strings.HasPrefix(text, "!") {
		return label{}, errors.New(text)
	}
	return label{text}, nil
}

type Everything struct {
	Tiles  []Tile `pk:"align"`
	Names  map[string]string
	Labels []label
	Choice any
	When   *time.Time
	Facing pk.Quaternion `pk:"quat32,default=identity"`
	Mood   string        `pk:"oneof=calm|angry|sad"`
	Note   string        `pk:"cstring,omitzero"`
	Bits   [3]bool
	Tree   Tree
}

func FuzzDump(f *testing.F) {
	r := pk.NewRegistry()
	require.NoError(f, errors.Join(pk.RegisterIn[label](r, labelTranslator{}), pk.RegisterUnionIn[any](r, pk.Case[*Tile](1), pk.Case[[]byte](2))))
	const hostile = "</text><script>x</script>&\x1b[2J\t\n\u202e\xff"
	for _, v := range []Everything{
		{Mood: "calm"},
		{Mood: "sad", Tiles: []Tile{{}, {Light: -1}}, Choice: &Tile{}, When: new(time.Time), Facing: pk.Quaternion{X: 1}, Tree: Tree{make([]Tree, 2)}},
		{Mood: "sad", Names: map[string]string{hostile: hostile}, Labels: []label{{hostile}}, Note: hostile, Choice: []byte(hostile)},
		{Mood: "sad", Labels: []label{{"!" + hostile}}},
	} {
		data, err := r.Marshal(v)
		require.NoError(f, err)
		f.Add(data)
		f.Add(data[:len(data)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, bits := inspect.Dump[Everything](data, pk.WithRegistry(r)), 0
		for _, part := range p.Parts {
			bits += part.Bits
		}
		require.Equal(t, 8*len(data), bits, "every bit is in one part")
		require.Equal(t, fmt.Sprint(r.Unmarshal(data, new(Everything))), fmt.Sprint(p.Err))
		for _, char := range p.String() + textOf(t, p.SVG()) {
			if char != '\n' && !strconv.IsPrint(char) {
				t.Fatalf("%q is not escaped", char)
			}
		}
	})
}

func TestPictureInTheReadmeIsCurrent(t *testing.T) {
	file, err := os.ReadFile("../docs/tile.svg")
	require.NoError(t, err)
	require.Equal(t, inspect.Dump[Tile](unhex("09 08 00")).SVG(), string(file), "run: go run ./examples/inspect -svg docs/tile.svg")
}

func ExampleDump() {
	fmt.Print(inspect.Dump[Tile]([]byte{0x09, 0x08, 0x00}))
	// Output:
	// Byte  Data      Field            Value
	// 0     .......1  Tile.Graphic1    follows
	// 0     ......0.  Tile.Graphic2    0 (default)
	// 0     .....0..  Tile.Light       -1 (default)
	// 0     ....1...  Tile.CanWalkOn   true
	// 0     ...0....  Tile.CanSeePast  true
	// 1     08 00     Tile.Graphic1    8
	// 0     000.....                   unused
}

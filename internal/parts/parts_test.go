package parts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/parts"
)

// marksOf returns the path and the width of each mark of each form. The width 0 is a patch.
func marksOf[T any](t *testing.T, opts ...pk.Option) (forms []string) {
	for _, form := range parts.Forms(bindtest.Of[T](t, opts...).Message.Root) {
		var marks []string
		for _, mark := range form.Marks {
			marks = append(marks, fmt.Sprint(mark.Part.Path, ":", mark.Width))
		}
		forms = append(forms, strings.Join(marks, " "))
	}
	return forms
}

func TestEachKindOfField(t *testing.T) {
	type entity struct {
		On    bool          `pk:"bool"`
		Big   uint64        `pk:"bits=33"`
		Whole uint32        `pk:"default=1"`
		Var   int8          `pk:"varint"`
		Turn  pk.Quaternion `pk:"quat32"`
		Team  string        `pk:"oneof=red|green|blue"`
		Maybe uint8         `pk:"omitzero"`
		Aim   *[2]uint8
		Fuel  uint8 `pk:"if=On"`
		_     uint8 `pk:"const=7"`
		Name  string
		Items []uint8
	}
	require.Equal(t, []string{".On:1 .Big:32 .Big:1 .Whole:32 .Var:32 .Var:32 .Turn:2 .Turn:10 .Turn:10 .Turn:10 .Team:2 " +
		".Maybe:0 .Maybe:8 .Aim:0 .Aim[0]:8 .Aim[1]:8 .Fuel:8 .Name:0 .Items:0"}, marksOf[entity](t))
}

func TestFormsRiseWithTheirCodes(t *testing.T) {
	type (
		short struct{ N uint8 }
		long  struct{ N uint16 }
	)
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](registry, pk.Case[short](9), pk.Case[long](2)))
	forms := marksOf[any](t, pk.WithRegistry(registry))
	require.Len(t, forms, 2)
	require.Regexp(t, `^\S*\.N:16$`, forms[0])
	require.Regexp(t, `^\S*\.N:8$`, forms[1])
}

func TestLimitsAtTheirBounds(t *testing.T) {
	count := func(forms []string) int { return strings.Count(forms[0], ":") }
	require.Equal(t, 64, count(marksOf[[64]uint16](t)))
	require.Equal(t, 1, count(marksOf[[65]uint16](t)))

	type chain struct {
		N    uint8
		Next *chain
	}
	require.Equal(t, []string{".N:8 .Next:0 .Next.N:8 .Next.Next:0 .Next.Next.N:8 .Next.Next.Next:0 .Next.Next.Next.N:8 .Next.Next.Next.Next:0"}, marksOf[chain](t))

	// The struct, its two fields and the seven rows take 10 of the room, and their elements 448.
	type full struct {
		Rows [7][64]uint16
		Last [54]uint16
	}
	type overfull struct {
		Rows [7][64]uint16
		Last [55]uint16
	}
	require.Equal(t, 448+54, count(marksOf[full](t)))
	require.Equal(t, 448+1, count(marksOf[overfull](t)))
}

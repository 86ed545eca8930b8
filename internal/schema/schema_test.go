package schema

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/desc"
)

func TestEveryOptionHasOnePlaceInATag(t *testing.T) {
	var all []Tag
	for _, name := range OptionNames() {
		var tag Tag
		option := OptionNamed(name)
		require.NoError(t, option.Set(&tag, "1", option.toggle == nil))
		require.NotContains(t, append(all, Tag{}), tag, name)
		all = append(all, tag)
	}
}

func TestTheTableFollowsTheGoType(t *testing.T) {
	type pair struct {
		A      bool
		hidden int16
		B      []int32
	}
	s, f := Build(reflect.TypeOf(pair{hidden: 1}), desc.Newest, &Rules{ParseTag: func(reflect.StructTag) (Tag, error) { return Tag{}, nil }})
	require.Nil(t, f)
	require.Equal(t, "struct{bool,default=false,flag;slice{int32}}", s.Canonical())
	b := desc.Children(s.Root.Type)[1]
	require.Equal(t, s.Type.Field(2).Offset, s.Offset(b))
	require.Equal(t, reflect.TypeFor[[]int32](), s.GoType(b.Type))
}

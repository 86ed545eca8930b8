package pk_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
)

// A sample is a random value of a random type, with its message.
type sample struct {
	shape
	binding *bind.Binding
	sent    reflect.Value
	data    []byte
}

func forSamples(t *testing.T, check func(*rapid.T, sample)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		s := sample{shape: structShape(t, 4)}
		t.Log(s.typ)
		var err error
		s.binding, err = pk.Bind(s.typ)
		require.NoError(t, err)
		s.sent = s.value(drawDice(t))
		s.data, err = pk.Marshal(s.sent.Interface())
		require.NoError(t, err)
		check(t, s)
	})
}

func requireIdentical(t require.TestingT, want, got reflect.Value) {
	if !identical(want, got) {
		require.Failf(t, "values differ", "want %+v\ngot  %+v", want, got)
	}
}

func TestPropertyRoundTrip(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		got := reflect.New(s.typ)
		require.NoError(t, pk.Unmarshal(s.data, got.Interface()))
		require.True(t, s.agrees(s.sent.Elem(), got.Elem()), "sent %+v\ngot  %+v", s.sent, got)

		dirty := s.value(drawDice(t))
		require.NoError(t, pk.Unmarshal(s.data, dirty.Interface()))
		requireIdentical(t, got, dirty)
	})
}

func TestPropertySizeBounds(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		if most, bounded := s.binding.Schema.MaxBytes(); bounded {
			require.LessOrEqual(t, len(s.data), most)
		}
		require.GreaterOrEqual(t, uint64(len(s.data))*8, new(desc.Sizer).MinBits(s.binding.Schema.Root))
	})
}

func TestPropertyEveryPrefixIsTruncated(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		got := reflect.New(s.typ).Interface()
		for n := range s.data {
			require.ErrorIs(t, pk.Unmarshal(slices.Clip(s.data[:n]), got), pk.ErrTruncated, "%d bytes", n)
		}
	})
}

func generalTwin(b *bind.Binding) *bind.Binding {
	twin, env := *b, b.Env
	env.General = true
	twin.Init(env, b.Plan)
	return &twin
}

// requireSamePaths decodes data on the fast path and on the general one.
func requireSamePaths(t require.TestingT, b *bind.Binding, data []byte) (reflect.Value, error) {
	fast, general := reflect.New(b.Schema.Type), reflect.New(b.Schema.Type)
	err := b.Unmarshal(data, fast.Interface())
	require.Equal(t, fmt.Sprint(generalTwin(b).Unmarshal(data, general.Interface())), fmt.Sprint(err))
	if err == nil {
		requireIdentical(t, general, fast)
	} else {
		require.ErrorAs(t, err, new(*pk.Error))
	}
	return fast, err
}

func TestPropertyFastPathsMatchTheGeneralOne(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		want, err := generalTwin(s.binding).Append(nil, s.sent.Interface())
		require.NoError(t, err)
		r := drawDice(t).roll()
		for _, room := range []int{len(want), r.IntN(len(want) + 16), len(want) + 256} {
			// The bytes past the capacity show a store that went too far.
			buffer := slices.Repeat([]byte{0xa5}, room+16)
			got, err := s.binding.Append(buffer[:0:room], s.sent.Interface())
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Equal(t, slices.Repeat([]byte{0xa5}, 16), buffer[room:])
		}
		_, err = requireSamePaths(t, s.binding, want)
		require.NoError(t, err)
		for range 20 {
			_, _ = requireSamePaths(t, s.binding, damage(r, want))
		}
	})
}

func TestPropertyRetiredFieldsTakeNothingAndAreReset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := structShape(t, 3)
		fields := reflect.VisibleFields(s.typ)
		var kept []reflect.StructField
		for i, f := range fields {
			if i > 0 && oneIn(t, 2) {
				fields[i].Tag = pkTag([]string{f.Tag.Get("pk"), "until=1"})
			} else {
				kept = append(kept, f)
			}
		}
		typ := reflect.StructOf(fields)
		t.Log(typ)
		pair := func() reflect.Value { // a pointer to a slice of two
			p := reflect.New(reflect.SliceOf(typ))
			p.Elem().Set(reflect.Append(p.Elem(), s.value(drawDice(t)).Elem().Convert(typ), s.value(drawDice(t)).Elem().Convert(typ)))
			return p
		}
		sent, smaller := pair(), reflect.New(reflect.StructOf(kept))
		for i, f := range kept {
			smaller.Elem().Field(i).Set(sent.Elem().Index(0).FieldByName(f.Name))
		}
		want, err := pk.Marshal(smaller.Interface())
		require.NoError(t, err)

		for i, v := range []reflect.Value{sent.Elem().Index(0).Addr(), sent} {
			b, err := pk.Bind(v.Type().Elem())
			require.NoError(t, err)
			data, err := b.Append(make([]byte, 0, 1024), v.Interface())
			require.NoError(t, err)
			dirty := pair()
			if i == 0 {
				require.Equal(t, want, data)
				dirty = dirty.Elem().Index(0).Addr()
			}
			fresh, err := requireSamePaths(t, b, data)
			require.NoError(t, err)
			require.NoError(t, b.Unmarshal(data, dirty.Interface()))
			requireIdentical(t, fresh, dirty)
		}
	})
}

func damage(r *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	data[r.IntN(len(data))] ^= 1 << r.IntN(8)
	return anyOf(r, data, data, data[:r.IntN(len(data))], append(data, byte(r.Uint32())))
}

// A carrier lets a Codec send a type that is made at run time. Its ballast
// keeps deltas from falling back to the whole value.
type carrier struct {
	Ballast [2048]byte
	V       any
}

func carrierCodecs(t *rapid.T, typ reflect.Type) (fast, general *pk.Codec[carrier]) {
	r := pk.NewRegistry()
	require.NoError(t, registerTestTypes(r))
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.CaseOf(1, reflect.PointerTo(typ))))
	return pk.MustCompile[carrier](pk.WithRegistry(r)), pk.MustCompile[carrier](pk.WithRegistry(r), pk.General())
}

func viaWhole[T any](t require.TestingT, codec *pk.Codec[T], v *T) (got *T, size int) {
	data, err := codec.Append(nil, v)
	require.NoError(t, err)
	got = new(T)
	require.NoError(t, codec.Unmarshal(data, got))
	return got, len(data)
}

func TestPropertyDeltaGivesWhatTheWholeValueWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, d := structShape(t, 4), drawDice(t)
		t.Log(s.typ)
		codec, general := carrierCodecs(t, s.typ)
		base := &carrier{V: s.value(d).Interface()}
		held, _ := viaWhole(t, codec, base)
		d.other = rand.New(rand.NewPCG(d.seed, 1))
		for _, d.drift = range []float64{0, 0.05, 0.3, 1, 0.1} {
			v := &carrier{V: s.value(d).Interface()}
			delta, err := codec.AppendDelta(nil, base, v)
			require.NoError(t, err)
			slowly, err := general.AppendDelta(nil, base, v)
			require.NoError(t, err)
			require.Equal(t, slowly, delta)
			want, size := viaWhole(t, codec, v)
			require.LessOrEqual(t, len(delta), size+1)

			got := *held // shares all its memory with the base
			require.NoError(t, codec.UnmarshalDelta(delta, held, &got))
			requireIdentical(t, reflect.ValueOf(want), reflect.ValueOf(&got))

			// Overwriting the result must not reach the base either.
			other, err := codec.Append(nil, &carrier{V: s.value(d.part(9)).Interface()})
			require.NoError(t, err)
			require.NoError(t, codec.Unmarshal(other, &got))
			before, _ := viaWhole(t, codec, base)
			requireIdentical(t, reflect.ValueOf(before), reflect.ValueOf(held))

			for n := range min(len(delta), 64) {
				require.ErrorIs(t, codec.UnmarshalDelta(delta[:n], held, &got), pk.ErrTruncated)
				if err := codec.UnmarshalDelta(damage(d.other, delta), held, &got); err != nil {
					require.ErrorAs(t, err, new(*pk.Error))
				}
			}
			require.NoError(t, codec.UnmarshalDelta(delta, held, held))
			requireIdentical(t, reflect.ValueOf(want), reflect.ValueOf(held))
			base = v
		}
	})
}

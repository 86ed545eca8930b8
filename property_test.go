package pk_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

func TestMain(m *testing.M) {
	// Runs repeat exactly, unless -rapid.seed says otherwise.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A sample is a random value of a random type, with its message.
type sample struct {
	shapes.Shape
	binding *bind.Binding
	sent    reflect.Value
	data    []byte
}

func forSamples(t *testing.T, check func(*rapid.T, sample)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		s := sample{Shape: shapes.Struct(t, 4)}
		t.Log(s.Type)
		var err error
		s.binding, err = pk.Bind(s.Type)
		require.NoError(t, err)
		s.sent = s.Value(shapes.DrawDice(t))
		s.data, err = pk.Marshal(s.sent.Interface())
		require.NoError(t, err)
		check(t, s)
	})
}

func requireIdentical(t require.TestingT, want, got reflect.Value) {
	if !shapes.Identical(want, got) {
		require.Failf(t, "values differ", "want %+v\ngot  %+v", want, got)
	}
}

func TestPropertyRoundTrip(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		got := reflect.New(s.Type)
		require.NoError(t, pk.Unmarshal(s.data, got.Interface()))
		require.True(t, s.Agrees(s.sent.Elem(), got.Elem()), "sent %+v\ngot  %+v", s.sent, got)

		dirty := s.Value(shapes.DrawDice(t))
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
		got := reflect.New(s.Type).Interface()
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
		r := shapes.DrawDice(t).Roll()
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
			_, _ = requireSamePaths(t, s.binding, shapes.Damage(r, want))
		}
	})
}

func TestPropertyRetiredFieldsTakeNothingAndAreReset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := shapes.Struct(t, 3)
		fields := reflect.VisibleFields(s.Type)
		var kept []reflect.StructField
		for i, f := range fields {
			if i > 0 && rapid.Bool().Draw(t, "retired") {
				fields[i].Tag = shapes.Tag([]string{f.Tag.Get("pk"), "until=1"})
			} else {
				kept = append(kept, f)
			}
		}
		typ := reflect.StructOf(fields)
		t.Log(typ)
		pair := func() reflect.Value { // a pointer to a slice of two
			p := reflect.New(reflect.SliceOf(typ))
			p.Elem().Set(reflect.Append(p.Elem(), s.Value(shapes.DrawDice(t)).Elem().Convert(typ), s.Value(shapes.DrawDice(t)).Elem().Convert(typ)))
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
		s, d := shapes.Struct(t, 4), shapes.DrawDice(t)
		t.Log(s.Type)
		codec, general := carrierCodecs(t, s.Type)
		base := &carrier{V: s.Value(d).Interface()}
		held, _ := viaWhole(t, codec, base)
		r := d.Part(-1).Roll()
		for _, drift := range []float64{0, 0.05, 0.3, 1, 0.1} {
			d = d.Drifting(drift, r)
			v := &carrier{V: s.Value(d).Interface()}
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
			other, err := codec.Append(nil, &carrier{V: s.Value(d.Part(9)).Interface()})
			require.NoError(t, err)
			require.NoError(t, codec.Unmarshal(other, &got))
			before, _ := viaWhole(t, codec, base)
			requireIdentical(t, reflect.ValueOf(before), reflect.ValueOf(held))

			for n := range min(len(delta), 64) {
				require.ErrorIs(t, codec.UnmarshalDelta(delta[:n], held, &got), pk.ErrTruncated)
				if err := codec.UnmarshalDelta(shapes.Damage(r, delta), held, &got); err != nil {
					require.ErrorAs(t, err, new(*pk.Error))
				}
			}
			require.NoError(t, codec.UnmarshalDelta(delta, held, held))
			requireIdentical(t, reflect.ValueOf(want), reflect.ValueOf(held))
			base = v
		}
	})
}

func TestPropertyWhatDecodesCanBeEncoded(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		r := shapes.DrawDice(t).Roll()
		for data, i := s.data, 0; i < 30; data, i = shapes.Damage(r, s.data), i+1 {
			if got := reflect.New(s.Type).Interface(); pk.Unmarshal(data, got) == nil {
				_, err := pk.Marshal(got)
				require.NoError(t, err, "% x", data)
			}
		}
	})
}

func TestPropertyStrictChangesNoBytes(t *testing.T) {
	passed := 0
	forSamples(t, func(t *rapid.T, s sample) {
		strict, err := pk.Bind(s.Type, pk.Strict())
		if err != nil {
			require.ErrorIs(t, err, pk.ErrType)
			return
		}
		data, err := strict.Append(nil, s.sent.Interface())
		require.NoError(t, err)
		require.Equal(t, s.data, data)
		require.Equal(t, s.binding.Fingerprint(), strict.Fingerprint())
		passed++
	})
	require.Greater(t, passed, 50)
}

// skippedIn returns the fields named Skipped that lie in v's own memory.
func skippedIn(v reflect.Value) (fields []reflect.Value) {
	for i := 0; v.Kind() == reflect.Array && i < v.Len(); i++ {
		fields = append(fields, skippedIn(v.Index(i))...)
	}
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
		if fields = append(fields, skippedIn(v.Field(i))...); v.Type().Field(i).Name == "Skipped" {
			fields = append(fields, v.Field(i))
		}
	}
	return fields
}

func TestPropertyNothingStoresToASkippedField(t *testing.T) {
	seen := 0
	forSamples(t, func(t *rapid.T, s sample) {
		other, base, target := s.Value(shapes.DrawDice(t)), reflect.New(s.Type), reflect.New(s.Type)
		skipped := skippedIn(target.Elem())
		for _, f := range skipped {
			f.SetInt(77)
		}
		delta, err := s.binding.AppendDelta(nil, s.sent.Interface(), other.Interface())
		require.NoError(t, errors.Join(err, s.binding.Unmarshal(s.data, base.Interface()),
			s.binding.UnmarshalDelta(delta, base.Interface(), target.Interface()),
			s.binding.Unmarshal(s.data, target.Interface()),
			s.binding.UnmarshalDelta(delta, target.Interface(), target.Interface())))
		for _, f := range skipped {
			require.EqualValues(t, 77, f.Int())
			seen++
		}
	})
	require.NotZero(t, seen)
}

func TestPropertyTheFastPathDeclinesNothingValid(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) { require.False(t, s.binding.Declines(s.sent.Interface(), s.data)) })
}

func TestPropertyNothingIsTouchedOutsideABuffer(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		r := shapes.DrawDice(t).Roll()
		for i, data := range [][]byte{s.data, s.data, shapes.Damage(r, s.data), shapes.Damage(r, s.data)} {
			buffer, free := testutil.Guarded(len(data), i%2 == 0)
			got, err := s.binding.Append(buffer[:0], s.sent.Interface())
			require.NoError(t, err)
			require.Equal(t, s.data, got)
			copy(buffer, data)
			_, _ = requireSamePaths(t, s.binding, buffer)
			free()
		}
	})
}

func TestPropertyAStreamGivesWhatUnmarshalDoes(t *testing.T) {
	forSamples(t, func(t *rapid.T, s sample) {
		want, got := reflect.New(s.Type), reflect.New(s.Type)
		require.NoError(t, pk.Unmarshal(s.data, want.Interface()))
		in := bytes.NewReader(slices.Repeat(s.data, 2))
		decoder := pk.NewDecoder(iotest.OneByteReader(in))
		for left := 1; left >= 0; left-- {
			require.NoError(t, decoder.Decode(got.Interface()))
			requireIdentical(t, want, got)
			require.Equal(t, left*len(s.data), in.Len(), "it asks for no byte of the next message")
		}
		require.Same(t, io.EOF, decoder.Decode(got.Interface()))
	})
}

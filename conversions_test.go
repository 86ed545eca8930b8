package pk_test

import (
	"bytes"
	"database/sql"
	"errors"
	"image"
	"math/big"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/conformance"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/savefile"
	"github.com/pkwire/pk/schemalock"
)

func registryOfShapes(t *testing.T) *pk.Registry {
	r := pk.NewRegistry()
	require.NoError(t, shapes.Register(r))
	return r
}

// convertedOrder and plainOrder differ only in that the second has the stand-ins of the first.
type (
	convertedOrder struct {
		Open   bool
		Level  shapes.Optional[int16] `pk:"min=0,max=7"`
		Owed   shapes.Debt            `pk:"varint,default=-2"`
		Size   uint8
		Code   shapes.Title `pk:"count=Size"`
		Note   shapes.Label `pk:"if=Open,default=none"`
		Prices map[shapes.Label]uint8
		Fee    shapes.Debt `pk:"since=2,default=5"`
		_      [64]byte    `pk:"pad"`
	}
	plainOrder struct {
		Open   bool
		Level  *int16 `pk:"min=0,max=7"`
		Owed   int32  `pk:"varint,default=-2"`
		Size   uint8
		Code   string `pk:"count=Size"`
		Note   string `pk:"if=Open,default=none"`
		Prices map[string]uint8
		Fee    int32    `pk:"since=2,default=5"`
		_      [64]byte `pk:"pad"`
	}
)

func TestAConvertedTypeIsSentExactlyAsItsStandIn(t *testing.T) {
	in := pk.WithRegistry(registryOfShapes(t))
	converted := pk.MustCompile[convertedOrder](in, pk.Version(1), pk.Strict())
	plain := pk.MustCompile[plainOrder](pk.Version(1))
	require.Equal(t, plain.Fingerprint(), converted.Fingerprint())

	base := convertedOrder{Level: shapes.Some[int16](3), Owed: 2, Prices: map[shapes.Label]uint8{shapes.NewLabel("ab"): 1, shapes.NewLabel("ba"): 2}}
	plainBase := plainOrder{Level: bindtest.Ptr[int16](3), Owed: -2, Prices: map[string]uint8{"ab": 1, "ba": 2}}
	data := must(plain.Append(nil, &plainBase))
	require.Equal(t, data, must(converted.Append(nil, &base)))

	var got convertedOrder
	require.NoError(t, converted.Unmarshal(data, &got))
	base.Note = shapes.NewLabel("none") // What is not sent decodes to the default of its stand-in.
	base.Fee = -5
	require.Equal(t, base, got)

	next, plainNext := base, plainBase
	next.Level = shapes.Some[int16](4)
	plainNext.Level = bindtest.Ptr[int16](4)
	delta := must(plain.AppendDelta(nil, &plainBase, &plainNext))
	require.Less(t, len(delta), 4)
	require.Equal(t, delta, must(converted.AppendDelta(nil, &base, &next)))
	require.NoError(t, converted.UnmarshalDelta(delta, &got, &got))
	require.Equal(t, next, got)

	next.Size = 1
	_, err := converted.AppendDelta(nil, &base, &next)
	bindtest.RequireError(t, err, pk.ErrRange, "convertedOrder.Code")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestSavesAndLocksHoldStandInsRetagsAndSteps(t *testing.T) {
	type account struct {
		Owner   shapes.Label
		Limit   sql.NullInt64
		Timeout time.Duration `pk:"step=1s"`
		Opened  time.Time     `pk:"step=1h"`
	}
	r := registryOfShapes(t)
	in := pk.WithRegistry(r)
	saved := account{shapes.NewLabel("Ada"), sql.NullInt64{Int64: 5, Valid: true}, time.Minute, time.Unix(7200, 0).UTC()}
	var file bytes.Buffer
	require.NoError(t, savefile.Write(&file, &saved, in))
	var got account
	must(savefile.Read(bytes.NewReader(file.Bytes()), &got, in))
	require.Equal(t, saved, got)

	lock := filepath.Join(t.TempDir(), "pk.lock")
	require.NoError(t, schemalock.Write(lock, []any{account{}}, in))
	require.NoError(t, schemalock.Check(lock, []any{account{}}, in))

	require.NoError(t, pk.RetagIn[sql.NullInt64](r, "Int64", "step=10"))
	require.ErrorContains(t, schemalock.Check(lock, []any{account{}}, in), "step=10")
	_, err := savefile.Read(&file, &got, in)
	require.Error(t, err)
}

func TestInspectSeesInsideAConversion(t *testing.T) {
	type purse struct{ Owed shapes.Debt }
	in := pk.WithRegistry(registryOfShapes(t))
	samples := []purse{{1}, {2}, {3}, {1}, {1}, {1}, {1}, {1}}
	require.Contains(t, must(inspect.Suggest(samples, in)).String(), "default=-1")

	type bag struct{ Top shapes.Optional[shapes.Stack] }
	require.Contains(t, must(inspect.ProfileOf([]bag{{shapes.Some(shapes.Stack{})}}, in)).String(), "Top.Kind")
}

func TestAConversionThatFailsNamesItsField(t *testing.T) {
	type (
		fragile struct{ n uint8 }
		host    struct {
			Addrs []netip.Addr
			Part  fragile
		}
	)
	errOdd := errors.New("odd")
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r, netip.Addr.String, netip.ParseAddr))
	require.NoError(t, pk.RegisterConversionIn(r, func(f fragile) uint8 { return []uint8{0}[f.n] }, func(n uint8) (fragile, error) {
		return fragile{}, []error{nil, errOdd}[n]
	}))

	require.Equal(t, testutil.Hex("01 03 3a 3a 31 00"), must(r.Marshal(host{Addrs: []netip.Addr{netip.IPv6Loopback()}})))
	bindtest.RequireError(t, r.Unmarshal(testutil.Hex("01 01 3a 00"), new(host)), pk.ErrInvalid, "host.Addrs[0]")

	err := r.Unmarshal(testutil.Hex("00 01"), new(host))
	bindtest.RequireError(t, err, pk.ErrInvalid, "host.Part")
	require.ErrorIs(t, err, errOdd)

	// Both of these panic.
	bindtest.RequireError(t, r.Unmarshal(testutil.Hex("00 02"), new(host)), pk.ErrInvalid, "host.Part")
	_, err = r.Marshal(host{Part: fragile{1}})
	bindtest.RequireError(t, err, pk.ErrRange, "host.Part")

	// A field that is not sent is zero if the conversion refuses an empty stand-in.
	type peer struct {
		Known bool
		Addr  netip.Addr `pk:"if=Known"`
	}
	got := peer{true, netip.IPv6Loopback()}
	require.NoError(t, r.Unmarshal([]byte{0}, &got))
	require.Zero(t, got)
}

func TestOmitzeroLeavesOutAStandInThatWouldBeRefused(t *testing.T) {
	type (
		address struct{ text []byte }
		contact struct {
			Age  uint8
			Mail address  `pk:"omitzero"`
			_    [64]byte `pk:"pad"`
		}
	)
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r, func(a address) []byte { return a.text }, func(text []byte) (address, error) {
		if len(text) == 0 {
			return address{}, errors.New("it is empty")
		}
		return address{text}, nil
	}))
	codec := pk.MustCompile[contact](pk.WithRegistry(r))

	var base contact
	held := contact{Mail: address{[]byte("old")}}
	require.NoError(t, codec.Unmarshal(must(codec.Append(nil, &base)), &held))
	require.Zero(t, held)
	for _, next := range []contact{{Age: 1}, {Mail: address{[]byte("a@b")}}, {}} {
		delta := must(codec.AppendDelta(nil, &base, &next))
		require.Less(t, len(delta), 10)
		require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
		require.Equal(t, next, held)
		base = next
	}
	require.ErrorIs(t, r.Unmarshal([]byte{0}, new(address)), pk.ErrInvalid, "an empty stand-in that is sent is still refused")
}

func TestAStandInIsPatchedWhenItsCountChanges(t *testing.T) {
	type (
		converted struct {
			Size uint8
			Code shapes.Title `pk:"count=Size"`
			_    [64]byte     `pk:"pad"`
		}
		plain struct {
			Size uint8
			Code string   `pk:"count=Size"`
			_    [64]byte `pk:"pad"`
		}
	)
	r := registryOfShapes(t)
	var base, next converted
	require.NoError(t, r.Unmarshal(must(pk.Marshal(plain{Size: 1, Code: "a"})), &base))
	require.NoError(t, r.Unmarshal(must(pk.Marshal(plain{Size: 2, Code: "ab"})), &next))
	want := must(pk.MustCompile[plain]().AppendDelta(nil, &plain{Size: 1, Code: "a"}, &plain{Size: 2, Code: "ab"}))
	require.Equal(t, want, must(pk.MustCompile[converted](pk.WithRegistry(r)).AppendDelta(nil, &base, &next)))
}

func TestADeltaNamesOnlyKeysThatItsReceiverCanFind(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r, (*big.Int).Int64, func(n int64) (*big.Int, error) { return big.NewInt(n), nil }))
	require.NoError(t, pk.RegisterConversionIn(r, netip.Addr.String, netip.ParseAddr))
	long := strings.Repeat("x", 50)

	// No two of these keys are equal in Go, so each delta must be the whole map.
	numbers := pk.MustCompile[map[*big.Int]string](pk.WithRegistry(r))
	one, two := big.NewInt(1), big.NewInt(2)
	base := map[*big.Int]string{one: "a", two: long}
	for _, next := range []map[*big.Int]string{{one: "b", two: long}, {two: long}} {
		var held map[*big.Int]string
		require.NoError(t, numbers.Unmarshal(must(numbers.Append(nil, &base)), &held))
		require.NoError(t, numbers.UnmarshalDelta(must(numbers.AppendDelta(nil, &base, &next)), &held, &held))
		require.Equal(t, must(numbers.Append(nil, &next)), must(numbers.Append(nil, &held)))
	}

	// An address holds a pointer too, but always the same one.
	addresses := pk.MustCompile[map[netip.Addr]string](pk.WithRegistry(r))
	near, far := netip.IPv6Loopback(), netip.IPv4Unspecified()
	delta := must(addresses.AppendDelta(nil, &map[netip.Addr]string{near: "a", far: long}, &map[netip.Addr]string{near: "b", far: long}))
	require.Less(t, len(delta), len(long))
}

func TestADeltaSurvivesAConversionThatLosesSomething(t *testing.T) {
	type (
		level struct{ n uint8 }
		tank  struct {
			Level level
			_     [64]byte `pk:"pad"`
		}
	)
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r, func(l level) uint8 { return l.n }, func(n uint8) (level, error) { return level{n / 10 * 10}, nil }))
	codec := pk.MustCompile[tank](pk.WithRegistry(r))

	// A patch would add 3 to the receiver's 10.
	base, next := tank{Level: level{19}}, tank{Level: level{22}}
	var held tank
	require.NoError(t, codec.Unmarshal(must(codec.Append(nil, &base)), &held))
	require.NoError(t, codec.UnmarshalDelta(must(codec.AppendDelta(nil, &base, &next)), &held, &held))
	require.Equal(t, level{20}, held.Level)
}

func TestMigrationsReachThroughAConversion(t *testing.T) {
	type crate struct{ Top shapes.Optional[shapes.Crate] }
	r := registryOfShapes(t)
	require.NoError(t, pk.RegisterMigrationIn(r, 2, pk.Migration[shapes.Crate]{
		Up:   func(c *shapes.Crate) error { c.Side *= 10; return nil },
		Down: func(c shapes.Crate) (shapes.Crate, error) { c.Side /= 10; return c, nil },
	}))
	old := pk.MustCompile[crate](pk.WithRegistry(r), pk.Version(1))
	sent := crate{shapes.Some(shapes.Crate{Side: 30})}
	data := must(old.Append(nil, &sent))
	require.Equal(t, testutil.Hex("01 03 00"), data)
	require.Equal(t, shapes.Some(shapes.Crate{Side: 30}), sent.Top)

	var got crate
	require.NoError(t, old.Unmarshal(data, &got))
	require.Equal(t, sent, got)
}

type (
	outline      struct{ children []outline }
	plainOutline struct{ Children []outline }
)

func TestConversionsOfRecursiveAndPointerTypes(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterConversionIn(r,
		func(o outline) plainOutline { return plainOutline{o.children} },
		func(p plainOutline) (outline, error) { return outline{p.Children}, nil }))
	require.NoError(t, pk.RegisterConversionIn(r, (*big.Int).Bytes, func(data []byte) (*big.Int, error) { return new(big.Int).SetBytes(data), nil }))

	tree := outline{[]outline{{}, {[]outline{{}}}}}
	require.Equal(t, testutil.Hex("02 00 01 00"), must(r.Marshal(tree)))
	conformance.Value(t, conformance.Builtin, &tree, pk.WithRegistry(r))
	require.ErrorIs(t, r.Unmarshal(slices.Repeat([]byte{1}, 5000), new(outline)), pk.ErrLimit)

	require.Equal(t, testutil.Hex("02 01 02"), must(r.Marshal(struct{ N *big.Int }{big.NewInt(258)})))
}

func TestMistakesInConversions(t *testing.T) {
	type (
		inner   struct{ n uint8 }
		wrapper struct{ Inner [1]inner }
		gated   struct {
			Owed shapes.Debt
			N    uint8 `pk:"if=Owed"`
		}
	)
	wrap := func(v inner) wrapper { return wrapper{[1]inner{v}} }
	unwrap := func(w wrapper) (inner, error) { return w.Inner[0], nil }
	r := registryOfShapes(t)
	require.NoError(t, pk.RegisterConversionIn(r, wrap, unwrap))
	marshal := func(v any) error {
		_, err := r.Marshal(v)
		return err
	}
	_, wordErr := pk.CompileWord[struct{ Owed shapes.Debt }, uint64](pk.WithRegistry(r))
	for says, err := range map[string]error{
		"is nil":                   pk.RegisterConversionIn(r, nil, unwrap),
		"declare a type":           pk.RegisterConversionIn(r, func(string) int { return 0 }, func(int) (string, error) { return "", nil }),
		"for itself":               pk.RegisterConversionIn(r, func(w wrapper) wrapper { return w }, func(w wrapper) (wrapper, error) { return w, nil }),
		"has a conversion already": pk.RegisterIn[inner](r, bindtest.Funcs[inner]{}),
		"has a translator already": pk.RegisterConversionIn(r, func(shapes.Rough) int { return 0 }, func(int) (shapes.Rough, error) { return shapes.Rough{}, nil }),
		"would never end":          marshal(inner{1}),
		"translator or conversion": marshal(gated{}),
		"write string":             marshal(bindtest.Tagged("varint", shapes.Label{})),
		"a word calls no":          wordErr,
	} {
		require.ErrorIs(t, err, pk.ErrType, says)
		require.ErrorContains(t, err, says)
	}
}

func TestRetagActsAsATagInTheSource(t *testing.T) {
	type tagged struct {
		Int64 int64 `pk:"varint,default=0"`
		Valid bool
	}
	r := pk.NewRegistry()
	codec := pk.MustCompile[sql.NullInt64](pk.WithRegistry(r)) // Retag reaches a codec that was made before it.
	require.Len(t, must(codec.Append(nil, &sql.NullInt64{})), 9)
	require.NoError(t, pk.RetagIn[sql.NullInt64](r, "Int64", "varint,default=0"))
	require.Equal(t, testutil.Hex("03 05"), must(codec.Append(nil, &sql.NullInt64{Int64: -3, Valid: true})))
	require.Equal(t, pk.MustCompile[tagged]().Fingerprint(), codec.Fingerprint())
	require.Len(t, must(pk.Marshal(sql.NullInt64{})), 9, "another registry has the declared tags")

	// A struct with a tag is no vector, even one of pk's own.
	require.NoError(t, pk.RetagIn[pk.Vector3](r, "Z", "-"))
	require.Len(t, must(r.Marshal(pk.Vector3{})), 8)
	require.NoError(t, pk.RetagIn[image.Point](r, "X", "bits=4"))
	_, err := r.Marshal(bindtest.Tagged("int16", image.Point{}))
	require.ErrorContains(t, err, "tag its fields instead, with pk.Retag")
}

func TestMistakesInRetags(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RetagIn[sql.NullString](r, "String", "varint"))
	_, unsuitable := r.Marshal(sql.NullString{})
	for says, err := range map[string]error{
		"not a struct":           pk.RetagIn[*sql.NullInt64](r, "Int64", "varint"),
		`no field "int64"`:       pk.RetagIn[sql.NullInt64](r, "int64", "varint"),
		`no field "Int64"`:       pk.RetagIn[struct{ sql.NullInt64 }](r, "Int64", "varint"),
		`did you mean "default"`: pk.RetagIn[sql.NullInt64](r, "Int64", "defualt=0"),
		"retagged already":       pk.RetagIn[sql.NullString](r, "String", "cstring"),
		"tagged `pk:\"varint\"`": unsuitable,
	} {
		require.ErrorIs(t, err, pk.ErrType, says)
		require.ErrorContains(t, err, says)
	}
}

package pk_test

import (
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

func TestADeltaLeavesAHeldLockAlone(t *testing.T) {
	type room struct {
		mu    sync.Mutex
		Names []string
	}
	codec, held := pk.MustCompile[room](), new(room)
	delta, err := codec.AppendDelta(nil, held, &room{Names: []string{"Ada"}})
	require.NoError(t, err)
	var waiters sync.WaitGroup
	for range 200 { // a store to mu is a data race, or loses the waiter
		held.mu.Lock()
		waiters.Add(1)
		go func() {
			defer waiters.Done()
			held.mu.Lock()
			held.Names = nil
			held.mu.Unlock()
		}()
		require.NoError(t, codec.UnmarshalDelta(delta, held, held))
		held.mu.Unlock()
		waiters.Wait()
	}
}

func TestSkippedFieldsFareTheSameInAPatchAndAWholeValue(t *testing.T) {
	type part struct {
		N    uint16
		Note string `pk:"-"`
	}
	type state struct {
		Behind *part
		List   []part
	}
	codec, forms := pk.MustCompile[state](), map[byte]bool{}
	for _, sent := range []state{{&part{N: 1}, []part{{}}}, {&part{N: 30000}, []part{{N: 30000}, {}}}} {
		held := state{&part{Note: "a"}, []part{{Note: "b"}}}
		delta, err := codec.AppendDelta(nil, &held, &sent)
		require.NoError(t, err)
		require.NoError(t, codec.UnmarshalDelta(delta, &held, &held))
		require.Equal(t, state{&part{sent.Behind.N, "a"}, []part{{sent.List[0].N, "b"}}}, state{held.Behind, held.List[:1]})
		forms[delta[0]&3] = true
	}
	require.Len(t, forms, 2, "one is a patch, and one is whole")
}

func TestASkippedFieldLendsNoMethods(t *testing.T) {
	require.Empty(t, marshal(t, struct {
		netip.Addr `pk:"-"`
	}{netip.IPv6Loopback()}))
	require.Empty(t, marshal(t, struct {
		*time.Time `pk:"-"`
	}{}))
	_, err := pk.Marshal(&struct {
		sync.Mutex `pk:"-"`
		items      []int
	}{items: []int{1}})
	require.ErrorContains(t, err, "all unexported")
}

func TestAMistypedKeyIsRefused(t *testing.T) {
	for _, tag := range []string{`pk "-"`, `pk :"-"`, `PK:"-"`, `json:"v" Pk:"bits=3"`, `pk="-"`} {
		_, err := pk.Marshal(withRawTag(tag, uint8(1)))
		requireError(t, err, pk.ErrType, "V")
		require.ErrorContains(t, err, "keep the bytes")
	}
	for _, tag := range []string{`PK:"true"`, `PK:"-" pk:""`, `sql:"pk"`, `doc:"the pk \"-\""`} {
		require.Equal(t, []byte{1}, marshal(t, withRawTag(tag, uint8(1))), tag)
	}
}

func TestAPanicInUnmarshalBinaryIsAnError(t *testing.T) {
	var v struct{ Source rand.ChaCha8 }
	requireError(t, pk.Unmarshal([]byte("\x12readbuf:\x09123456789"), &v), pk.ErrInvalid, "Source")
	requireError(t, pk.Unmarshal([]byte{0}, fresh(tagged("binary", shapes.Purse{}))), pk.ErrInvalid, "V")
}

func TestARoundedEndCanBeSentOn(t *testing.T) {
	type half struct {
		V float32 `pk:"float16,min=0,max=0.3"`
	}
	got := roundTrip(t, half{0.3})
	require.Greater(t, got.V, float32(0.3))
	require.Equal(t, got, roundTrip(t, got))
}

func TestKeysInUnionCasesGuideADelta(t *testing.T) {
	type keyed struct {
		ID, X uint32 `pk:"uvarint"`
	}
	type monster struct {
		ID uint16 `pk:"key"`
		At keyed
	}
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[any](r, pk.Case[monster](1)))
	codec, base := pk.MustCompile[[]any](pk.WithRegistry(r)), []any{}
	for i := range 200 {
		base = append(base, monster{uint16(i), keyed{X: uint32(i * i)}})
	}
	for most, next := range map[int][]any{6: base[1:], 2000: append([]any{base[7]}, base...)} {
		delta, err := codec.AppendDelta(nil, &base, &next)
		require.NoError(t, err)
		require.LessOrEqual(t, len(delta), most)
		var got []any
		require.NoError(t, codec.UnmarshalDelta(delta, &base, &got))
		require.Equal(t, next, got)
	}
}

func TestACopyOfAReaderHarmsNoString(t *testing.T) {
	r := pk.NewReader([]byte("\x01a\x03one\x03two"))
	first := r.ReadString()
	ahead := *r
	one := ahead.ReadString()
	r.ReadRawBytes(4)
	require.Equal(t, []string{"a", "one", "two"}, []string{first, one, r.ReadString()})
}

func TestAKeptReaderOrWriterHarmsNoOtherMessage(t *testing.T) {
	var keptReader *pk.Reader
	var keptWriter *pk.Writer
	r := registryWith(t, funcs[Blob]{
		func(w *pk.Writer, _ Blob) {
			if keptWriter != nil {
				keptWriter.WriteUint64(9)
			}
			keptWriter = w
		},
		func(r *pk.Reader) Blob {
			if keptReader != nil {
				keptReader.Reset(make([]byte, 100))
				keptReader.ReadUint64()
			}
			keptReader = r
			return Blob{}
		},
	})
	type message struct {
		Blob Blob
		N    uint8
	}
	for range 3 {
		var got message
		data, err := r.Marshal(message{N: 5})
		require.NoError(t, err)
		require.NoError(t, r.Unmarshal(data, &got))
		require.Equal(t, []uint8{5, 5}, append(data, got.N))
	}
	require.ErrorIs(t, keptReader.Err(), pk.ErrType)
}

func TestBinaryAndText(t *testing.T) {
	type account struct {
		Home    url.URL   `pk:"binary"`
		Wealth  *big.Int  `pk:"text,len=uint8"`
		History []big.Int `pk:"text"`
	}
	v := account{url.URL{Scheme: "a", Host: "b"}, big.NewInt(-12), []big.Int{*big.NewInt(7)}}
	require.Equal(t, []byte("\x01\x05a://b\x03-12\x01\x017"), marshal(t, v))
	require.Equal(t, v, roundTrip(t, v))

	_, err := pk.Marshal(tagged("", big.Int{}))
	require.ErrorContains(t, err, `pk:"text"`)
	_, err = pk.Marshal(tagged("", url.URL{}))
	require.ErrorContains(t, err, `pk:"binary"`)
	_, err = pk.Marshal(tagged("text", 1))
	require.ErrorContains(t, err, "MarshalText")
}

type (
	hiddenTime    = time.Time
	hiddenAddress = netip.Addr
)

func TestStrict(t *testing.T) {
	type unnamedParts struct{ A, B, C, D float32 }
	for advice, v := range map[string]any{
		`pk:"binary"`: tagged("", shapes.Purse{}),
		"is promoted": struct {
			hiddenAddress
			port int
		}{},
		"an embedded field": struct {
			hiddenTime
			N int
		}{},
		`"axe "`:             tagged("oneof=axe | bow", "axe "),
		`" guest"`:           tagged("default = guest", ""),
		"add literal":        tagged(`default=\"guest\"`, ""),
		"octal":              tagged("bits=010", 1),
		"add check":          tagged("uint16,min=0,max=100", 1),
		"width of uint8":     tagged("uint8,oneof=108|109", 108),
		"len=uint16be":       tagged("len=uint16,be", []Tile{}),
		`pk:"pad"`:           struct{ _, A [3]byte }{},
		"docs/foreign.md":    withRawTag(`struc:"int16"`, 1),
		"named W":            tagged("quat32", unnamedParts{}),
		"the pointer itself": new(*Tile),
	} {
		t.Run(advice, func(t *testing.T) {
			r := pk.NewRegistry()
			_, err := r.Marshal(v)
			require.NoError(t, err)
			r.SetStrict(true)
			_, err = r.Marshal(v)
			require.ErrorIs(t, err, pk.ErrType)
			require.ErrorContains(t, err, advice)
			if typ := reflect.TypeOf(v); typ.Kind() != reflect.Pointer {
				_, err = pk.Bind(reflect.MapOf(reflect.TypeFor[int](), reflect.SliceOf(typ)), pk.Strict())
				require.ErrorContains(t, err, advice, "at any depth")
			}
		})
	}
	type cached struct {
		Tile  Tile
		cache []byte
		mu    sync.Mutex
	}
	for _, v := range []any{
		&cached{cache: nil, mu: sync.Mutex{}}, tagged("binary", shapes.Purse{}), tagged("oneof=a |b,literal", "b"), tagged("uint16,min=0,max=100,check", 1),
		tagged("len=uint16be", []Tile{}), tagged("quat32", pk.Quaternion{}), tagged("", netip.Addr{}), tagged("", time.Time{}),
	} {
		_, err := pk.Bind(reflect.Indirect(reflect.ValueOf(v)).Type(), pk.Strict())
		require.NoError(t, err)
	}
}

package schema_test

import (
	"encoding"
	"math/big"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

func byteTagged(tag string) any {
	field := reflect.StructField{Name: "V", Type: reflect.TypeFor[uint8](), Tag: reflect.StructTag(tag)}
	return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
}

func TestWhatTheFirstReleaseTookIsOnlyADoubt(t *testing.T) {
	type localOnly struct {
		Cache []byte `pk:"-"`
		dirty bool
	}
	type locked struct {
		sync.Mutex `pk:"-"`
		items      []int
	}
	for name, v := range map[string]any{
		"skipped and private": &struct {
			N    uint8
			Meta localOnly
		}{Meta: localOnly{dirty: true}},
		"a lock and private": &struct {
			N    uint8
			Meta locked
		}{Meta: locked{items: []int{1}}},
		"a mistyped skip of a private field": &struct {
			N     uint8
			cache int `PK:"-"`
		}{cache: 1},
		"another case":      byteTagged(`PK:"uint16"`),
		"a space":           byteTagged(`pk :"bits=3"`),
		"a stray character": byteTagged(`json:"v"|pk:"uint16"`),
		"binstruct":         byteTagged(`bin:"len:8"`),
	} {
		registry := pk.NewRegistry()
		data, err := registry.Marshal(v)
		require.NoError(t, err, name)
		require.Equal(t, []byte{0}, data, name)
		registry.SetStrict(true)
		_, err = registry.Marshal(v)
		require.ErrorIs(t, err, pk.ErrType, name)
	}
}

func TestAMistypedSkipIsRefused(t *testing.T) {
	for _, tag := range []string{
		`PK:"-"`, `pk="-"`, `json:"v"|pk:"-"`, `json:"v" &pk:"-"`, "json:\"v\"\u00a0pk:\"-\"", "\u200bpk:\"-\"", "pk\uff1a\"-\"",
	} {
		_, err := pk.Marshal(byteTagged(tag))
		require.ErrorIs(t, err, pk.ErrType, tag)
		require.ErrorContains(t, err, `write pk:"-"`, tag)
	}
	for _, tag := range []string{`_pk:"-"`, `db.pk:"-"`, `apk:"-"`} {
		_, err := pk.Marshal(byteTagged(tag))
		require.NoError(t, err, tag)
	}
}

func TestHintsNameTheFix(t *testing.T) {
	for tag, fix := range map[string]string{
		"unit8":             `did you mean "uint8"?`,
		"itn16":             `did you mean "int16"?`,
		"nt8":               `did you mean "int8"?`,
		"int15":             `did you mean "int16"?`,
		"uint":              `did you mean "uvarint"?`,
		"mix=1":             `did you mean "max" or "min"?`,
		"min=0 max=3":       `write "min=0,max=3"`,
		"uint8 default=1":   `write "uint8,default=1"`,
		"min=0;max=3,clamp": `write "min=0,max=3,clamp"`,
		"min=0":             "add the other",
	} {
		_, err := pk.Marshal(byteTagged(`pk:"` + tag + `"`))
		require.ErrorContains(t, err, fix, tag)
	}
}

type (
	marshalers interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	embedsInterface struct{ marshalers }
	embedsPointer   struct{ *big.Int }
	embedsDeeply    struct{ embedsPointer }
	allocates       struct{ *big.Int }
	// The method of Time is shallower than that of the pointer, so it is the one promoted.
	prefersValue struct {
		embedsPointer
		time.Time
	}
)

func (a *allocates) UnmarshalText(text []byte) error {
	a.Int = new(big.Int)
	return a.Int.UnmarshalText(text)
}

type asText[T any] struct {
	V T `pk:"text"`
}

func TestWhatCouldNeverBeDecodedIsRefused(t *testing.T) {
	one := big.NewInt(1)
	for _, v := range []any{embedsInterface{new(time.Time)}, asText[embedsPointer]{embedsPointer{one}}, asText[embedsDeeply]{embedsDeeply{embedsPointer{one}}}} {
		_, err := pk.Marshal(v)
		require.ErrorIs(t, err, pk.ErrType)
		require.ErrorContains(t, err, "nil in a value that is being decoded")
	}
	var own asText[allocates]
	require.NoError(t, pk.Unmarshal([]byte("\x011"), &own))
	require.Equal(t, one, own.V.Int)
	require.NoError(t, pk.Unmarshal([]byte("\x142001-02-03T04:05:06Z"), new(asText[prefersValue])))
}

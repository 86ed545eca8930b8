package pk_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/testutil"
)

func TestMaxBytes(t *testing.T) {
	type Item struct {
		ID   uint16
		Name string `pk:"maxlen=20"`
	}
	type Bag struct {
		Owner Item
		Items []Item `pk:"maxlen=2"`
	}
	type Open struct {
		Bag   Bag
		Notes []struct{ Text string } `pk:"maxlen=3"`
	}
	_, err := pk.Compile[Bag](pk.MaxBytes(70))
	require.NoError(t, err)
	_, err = pk.Compile[Bag](pk.MaxBytes(69))
	bindtest.RequireError(t, err, pk.ErrType, "Bag.Items")
	require.ErrorContains(t, err, "can take 70 bytes")
	_, err = pk.Compile[Open](pk.MaxBytes(525))
	bindtest.RequireError(t, err, pk.ErrType, "Open.Notes[].Text")
	require.ErrorContains(t, err, "give it a maxlen")
}

type (
	playerV1 struct {
		Alive bool
		Mana  uint8
		Level uint8
	}
	playerV3 struct {
		Admin bool `pk:"since=2"`
		Alive bool
		Mana  uint8      `pk:"until=3"`
		Speed uint8      `pk:"since=2,default=5"`
		Scale pk.Vector2 `pk:"since=3,default=1|2"`
		Home  Tile       `pk:"since=3"`
		Pets  []struct {
			Age uint8 `pk:"since=3"`
		} `pk:"since=3"`
		Level uint8
	}
)

func TestVersions(t *testing.T) {
	v := playerV3{Admin: true, Alive: true, Mana: 7, Speed: 6, Scale: pk.Vector2{X: 1, Y: 2}, Home: Tile{Light: -1, CanSeePast: true}, Level: 9}
	absent := playerV3{Alive: true, Mana: 7, Speed: 5, Scale: v.Scale, Level: 9}
	middle, newest := absent, v
	middle.Admin, middle.Speed, newest.Mana = true, 6, 0
	for _, tc := range []struct {
		option pk.Option
		bytes  string
		want   playerV3
	}{
		{pk.Version(1), "01 07 09", absent},
		{pk.Version(2), "07 07 06 09", middle},
		{pk.Version(3), "07 06 00 00 09", newest},
		{pk.Version(99), "07 06 00 00 09", newest},
		{nil, "07 06 00 00 09", newest},
	} {
		codec := pk.MustCompile[playerV3](tc.option)
		data, err := codec.Append(nil, &v)
		require.NoError(t, err)
		require.Equal(t, testutil.Hex(tc.bytes), data)
		got := v
		require.NoError(t, codec.Unmarshal(data, &got))
		require.Equal(t, tc.want, got)
	}
	require.Equal(t, pk.MustCompile[playerV1]().Fingerprint(), pk.MustCompile[playerV3](pk.Version(1)).Fingerprint())
	_, err := pk.Compile[playerV3](pk.Version(-1))
	require.ErrorIs(t, err, pk.ErrType)
}

func TestVersionsOfUnionCases(t *testing.T) {
	r := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[Shape](r, pk.Case[Circle](1).Until(2), pk.Case[Blob](2).Since(2)))
	old, current := pk.MustCompile[Shape](pk.WithRegistry(r), pk.Version(1)), pk.MustCompile[Shape](pk.WithRegistry(r))
	var got Shape
	require.NoError(t, old.Unmarshal(testutil.Hex("01 04"), &got))
	require.ErrorIs(t, current.Unmarshal(testutil.Hex("01 04"), &got), pk.ErrInvalid)
	require.NoError(t, current.Unmarshal(testutil.Hex("02"), &got))
	_, err := old.Append(nil, &got)
	require.ErrorIs(t, err, pk.ErrRange)
}

func TestVersionReachesTranslators(t *testing.T) {
	r := bindtest.RegistryWith[toggle](t, bindtest.Funcs[toggle]{To: func(w *pk.Writer, _ toggle) {
		w.WriteUint8(uint8(w.Version()))
		pk.Write(w, playerV3{Mana: 7})
	}})
	data, err := pk.MustCompile[toggle](pk.WithRegistry(r), pk.Version(1)).Append(nil, &toggle{})
	require.NoError(t, err)
	require.Equal(t, testutil.Hex("01 00 07 00"), data)
}

package released_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/savefile"
	"github.com/pkwire/pk/schemalock"
	"github.com/pkwire/pk/snapshot"
)

const first = "1-00b3737"

func TestValues(t *testing.T) {
	forReleases(t, first, func(r release) {
		values[bare](r, "bare", 1)
		values[bare](r, "bare", 2)
		values[pointers](r, "pointers", 2)
		values[lists](r, "lists", 2)
		values[arrays](r, "arrays", 1)
		values[tables](r, "tables", 2)
		values[World](r, "world", 1)
	})
}

// values checks all that is written of a T in one version.
func values[T any](r release, name string, version int) {
	name, option := fmt.Sprint(name, "-v", version), pk.Version(version)
	codec, sent := pk.MustCompile[T](option), states[T](8)

	fingerprint := fmt.Appendf(nil, "%016x\n", codec.Fingerprint())
	require.Equal(r, r.file(name+".fingerprint", func() []byte { return fingerprint }), fingerprint, name)

	r.series(name+"-messages", each(sent, func(v *T) []byte { return must(codec.Append(nil, v)) }),
		func(data []byte) (any, error) {
			got := new(T)
			return got, codec.Unmarshal(data, got)
		})

	base, held := &sent[0], new(T)
	require.NoError(r, codec.Unmarshal(must(codec.Append(nil, base)), held))
	r.series(name+"-deltas", each(sent, func(v *T) (delta []byte) {
		delta, base = must(codec.AppendDelta(nil, base, v)), v
		return delta
	}), func(data []byte) (any, error) { return held, codec.UnmarshalDelta(data, held, held) })

	sender, receiver := must(snapshot.NewSender[T](option)), must(snapshot.NewReceiver[T](option))
	r.series(name+"-updates", each(sent[:5], func(v *T) []byte {
		update := must(sender.Next(v))
		sender.Ack(snapshot.Ack{Seq: update.Seq - 1})
		return must(pk.Marshal(update))
	}), func(data []byte) (any, error) {
		var update snapshot.Update[T]
		require.NoError(r, pk.Unmarshal(data, &update))
		state, err := receiver.Receive(update)
		return []any{state, must(pk.Marshal(receiver.Ack()))}, err
	})

	r.series(name+"-saves", each(sent[:2], func(v *T) []byte {
		var file bytes.Buffer
		require.NoError(r, savefile.Write(&file, v, option))
		return file.Bytes()
	}), func(data []byte) (any, error) {
		got := new(T)
		written, err := savefile.Read(bytes.NewReader(data), got)
		return []any{written, got}, err
	})

	r.series(name+"-bodies", each(sent[:2], func(v *T) []byte { return must(pkrpc.NewCodec(pkrpc.With(option)).Marshal(v)) }),
		func(data []byte) (any, error) {
			got := new(T)
			return got, pkrpc.Codec{}.Unmarshal(data, got)
		})

	lock := filepath.Join(r.folder, name+".lock")
	if r.writing {
		require.NoError(r, schemalock.Write(lock, []any{new(T)}, option))
	}
	require.NoError(r, schemalock.Check(lock, []any{new(T)}))
}

func TestWords(t *testing.T) {
	forReleases(t, first, func(r release) {
		r.series("words32", each(states[Offer](12), func(v *Offer) []byte { return binary.BigEndian.AppendUint32(nil, must(pk.Pack32(v))) }),
			func(data []byte) (any, error) {
				got := new(Offer)
				return got, pk.Unpack32(binary.BigEndian.Uint32(data), got)
			})
		r.series("words64", each(states[Pose](12), func(v *Pose) []byte { return binary.BigEndian.AppendUint64(nil, must(pk.Pack64(v))) }),
			func(data []byte) (any, error) {
				got := new(Pose)
				return got, pk.Unpack64(binary.BigEndian.Uint64(data), got)
			})
	})
}

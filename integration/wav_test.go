package integration_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
)

type WAV struct {
	_      struct{} `pk:"layout=le"`
	_      [4]byte  `pk:"const=RIFF"`
	Size   uint32
	_      [4]byte `pk:"const=WAVE"`
	Chunks []struct {
		ID   string `pk:"count=4"`
		Size uint32
		Data []byte `pk:"count=Size"`
		_    byte   `pk:"pad,if=Size&1"`
	} `pk:"count=rest"`
}

// riffChunk writes a chunk as the RIFF specification says: its size leaves out its header and its padding.
func riffChunk(id string, data []byte) []byte {
	chunk := binary.LittleEndian.AppendUint32([]byte(id), uint32(len(data)))
	return slices.Concat(chunk, data, make([]byte, len(data)%2))
}

func TestAWAVFileIsOneStruct(t *testing.T) {
	// This is PCM with one channel, 8,000 samples and bytes a second, and 8 bits a sample.
	format := []byte{1, 0, 1, 0, 0x40, 0x1f, 0, 0, 0x40, 0x1f, 0, 0, 1, 0, 8, 0}
	samples := bytes.Repeat([]byte{128, 255, 0}, 333)
	list := slices.Concat([]byte("INFO"), riffChunk("INAM", []byte("beep\x00")))
	body := slices.Concat(riffChunk("fmt ", format), riffChunk("data", samples), riffChunk("LIST", list))
	file := riffChunk("RIFF", slices.Concat([]byte("WAVE"), body))

	var wav WAV
	require.NoError(t, pk.Unmarshal(file, &wav))
	require.Len(t, wav.Chunks, 3)
	require.Equal(t, "fmt ", wav.Chunks[0].ID)
	require.Equal(t, samples, wav.Chunks[1].Data)
	require.Equal(t, list, wav.Chunks[2].Data)
	require.Equal(t, file, must(pk.Marshal(wav)))

	err := pk.Unmarshal(file[:100], &wav)
	require.ErrorIs(t, err, pk.ErrTruncated)
	require.ErrorContains(t, err, "WAV.Chunks[1].Data")

	// Any RIFF file is a form and the rest of its size.
	type RIFF struct {
		_    struct{} `pk:"layout=le"`
		_    [4]byte  `pk:"const=RIFF"`
		Size uint32
		Form string `pk:"count=4"`
		Body []byte `pk:"count=Size-4"`
	}
	requireBytes(t, file, RIFF{Size: uint32(len(file) - 8), Form: "WAVE", Body: body})
}

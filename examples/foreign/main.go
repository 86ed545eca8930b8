// Foreign lists the chunks of a PNG from tags alone: the file that it is given,
// or else one that it makes.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"os"

	"github.com/pkwire/pk"
)

// Signature starts the file.
type Signature struct {
	_ [8]byte `pk:"const=\x89PNG\r\n\x1a\n"`
}

// A Chunk is each part that follows.
type Chunk struct {
	_      struct{} `pk:"layout=be"`
	Length uint32   `pk:"uint32,min=0,max=0x7fffffff,check"`
	Type   [4]byte
	Data   []byte `pk:"count=Length"`
	CRC    uint32
}

// Header is the data of the chunk IHDR.
type Header struct {
	_             struct{} `pk:"layout=be"`
	Width, Height uint32
	Depth         uint8 `pk:"uint8,oneof=1|2|4|8|16,check"`
	Colour        uint8
	_             [2]byte `pk:"const=\x00\x00"`
	Interlaced    bool
}

func main() {
	in, err := input(os.Args[1:])
	if err == nil {
		err = list(os.Stdout, in)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "foreign:", err)
		os.Exit(1)
	}
}

func input(args []string) (io.Reader, error) {
	if len(args) > 1 {
		return nil, errors.New("give one PNG file, or none")
	} else if len(args) == 1 {
		return os.Open(args[0])
	}
	var file bytes.Buffer
	return &file, png.Encode(&file, image.NewGray(image.Rect(0, 0, 40, 30)))
}

func list(out io.Writer, in io.Reader) error {
	decoder := pk.NewDecoder(in, pk.MaxBytes(1<<30))
	if err := decoder.Decode(new(Signature)); err != nil {
		return fmt.Errorf("this is not a PNG: %w", err)
	}
	var chunk Chunk
	for offset := 8; string(chunk.Type[:]) != "IEND"; offset += 12 + len(chunk.Data) {
		note, err := next(decoder, &chunk)
		if err != nil {
			return fmt.Errorf("the chunk at byte %d: %w", offset, err)
		}
		fmt.Fprintf(out, "%8d  %q %8d bytes%s\n", offset, chunk.Type, chunk.Length, note)
	}
	if err := decoder.Decode(new(byte)); !errors.Is(err, io.EOF) {
		return errors.Join(err, errors.New("the file goes on after IEND"))
	}
	return nil
}

// next reads and checks a chunk, and describes it if it is the header.
func next(decoder *pk.Decoder, chunk *Chunk) (note string, err error) {
	var h Header
	switch err := decoder.Decode(chunk); {
	case errors.Is(err, io.EOF):
		return "", errors.New("the file ends before IEND")
	case err != nil:
		return "", err
	case crc32.Update(crc32.ChecksumIEEE(chunk.Type[:]), crc32.IEEETable, chunk.Data) != chunk.CRC:
		return "", fmt.Errorf("%q does not match its CRC", chunk.Type)
	case string(chunk.Type[:]) != "IHDR":
		return "", nil
	}
	err = pk.Unmarshal(chunk.Data, &h)
	return fmt.Sprintf(": %d × %d, %d bits a sample", h.Width, h.Height, h.Depth), err
}

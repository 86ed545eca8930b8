// Translator shows a translator for a type that tags cannot reach, and one that
// is composed of others.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pkwire/pk"
)

// A Cell keeps its state to itself, so it needs a translator.
type Cell struct{ column, row int64 }

// CellTranslator writes a square of a chessboard in 6 bits.
type CellTranslator struct{}

// ToBytes needs no error checks, because the Writer keeps its first error.
func (CellTranslator) ToBytes(w *pk.Writer, c Cell) error {
	w.WriteRangedInt(c.column, 1, 8)
	w.WriteRangedInt(c.row, 1, 8)
	return nil
}

// FromBytes reads in the same order.
func (CellTranslator) FromBytes(r *pk.Reader) (Cell, error) {
	return Cell{r.ReadRangedInt(1, 8), r.ReadRangedInt(1, 8)}, nil
}

// PhysicsState is the motion of a rigid body.
type PhysicsState struct{ Position, Velocity, Acceleration, Spin pk.Vector3 }

// PhysicsStateTranslator leaves each vector to whatever translates a Vector3.
type PhysicsStateTranslator struct{}

// ToBytes writes the four vectors.
func (PhysicsStateTranslator) ToBytes(w *pk.Writer, s PhysicsState) error {
	pk.Write(w, s.Position)
	pk.Write(w, s.Velocity)
	pk.Write(w, s.Acceleration)
	pk.Write(w, s.Spin)
	return nil
}

// FromBytes reads the four vectors.
func (PhysicsStateTranslator) FromBytes(r *pk.Reader) (PhysicsState, error) {
	return PhysicsState{pk.Read[pk.Vector3](r), pk.Read[pk.Vector3](r), pk.Read[pk.Vector3](r), pk.Read[pk.Vector3](r)}, nil
}

// A Piece mixes tagged and translated fields. Its flag and its Cell share a byte.
type Piece struct {
	White bool
	At    Cell
	Body  PhysicsState
}

// A type takes one translator, so a program registers it once, as it starts.
func init() {
	if err := errors.Join(pk.Register[Cell](CellTranslator{}), pk.Register[PhysicsState](PhysicsStateTranslator{})); err != nil {
		panic(err)
	}
}

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "translator:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	packet, err := pk.Marshal(Piece{true, Cell{5, 2}, PhysicsState{Velocity: pk.Vector3{Y: 2}}})
	if err != nil {
		return err
	}
	var piece Piece
	if err := pk.Unmarshal(packet, &piece); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d bytes: white %t, at %v, velocity %v\n", len(packet), piece.White, piece.At, piece.Body.Velocity)

	_, err = pk.Marshal(Piece{At: Cell{9, 1}})
	fmt.Fprintln(out, "off the board:", err)
	return nil
}

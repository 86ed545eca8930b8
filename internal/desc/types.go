package desc

import (
	"strconv"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A Type is the encoding of a value. The linter checks that every switch over
// a Type names all the kinds.
//
//sumtype:decl
type Type interface {
	Origin() *GoName
	isType()
}

// A Leaf is a Type with no field inside it.
//
//sumtype:decl
type Leaf interface {
	Type
	isLeaf()
}

// A Coded is a Leaf that is written as one code.
//
//sumtype:decl
type Coded interface {
	Leaf
	CodeFormat() wire.Format
	isCoded()
}

// An Opaque is a Leaf whose bytes come from a user's code.
//
//sumtype:decl
type Opaque interface {
	Leaf
	isOpaque()
}

// A Composite is a Type with fields inside it.
//
//sumtype:decl
type Composite interface {
	Type
	isComposite()
}

// A GoName identifies the Go type that was described. It never decides a byte.
type GoName struct {
	Name    string // such as "Tile" or "int16"; empty for a type such as []Tile
	Package string // the import path; empty for a type that no package declares
	Text    string // as Go prints it, such as "[]game.Tile"
}

// Origin returns n, and so gives each kind its method of Type.
func (n *GoName) Origin() *GoName { return n }

// A Default is the value that is not sent.
type Default struct {
	Raw, Code uint64 // for a Coded
	Text      string
}

// A Number is a bool, an integer or a float.
type Number struct {
	GoName
	quant.Number
	Default *Default
	IsFlag  bool // its one bit goes in the header
	Native  bool // it is Go's int or uint, whose width depends on the CPU

	// MinText and MaxText are the range that decides its codes, or a float's
	// values, in canonical form. They are empty if there is none.
	MinText, MaxText string
}

// A Choice is a string from a list, written as its index.
type Choice struct {
	GoName
	Format  wire.Format
	Values  []string
	Default *Default
	IsFlag  bool
}

// A Rotation is four floats.
type Rotation struct {
	GoName
	*quant.Rotation
	Format  wire.Format
	Default *Default
	Shape   Type      // the Go value, as an untagged vector
	Parts   [4]string // the paths of x, y, z and w within Shape
}

// A String is a string or a []byte.
type String struct {
	GoName
	Length  Length
	IsBytes bool
	Element GoName // the type of each byte, if IsBytes
	Default *Default
}

// Padded reports whether a shorter value is filled out with zero bytes.
func (s *String) Padded() bool { return s.Length.Extent == Fixed && !s.IsBytes }

// A Time is a time.Time.
type Time struct{ GoName }

// The formats of a Time's seconds, and of its nanoseconds if they are not zero.
var (
	SecondsFormat = wire.Format{Layout: wire.Varint, Width: 64}
	NanosFormat   = wire.Format{Layout: wire.Bytes, Width: 32}
)

// A SteppedTime is a time.Time that is written as its count of whole steps since 1970.
type SteppedTime struct {
	GoName
	Step  quant.TimeStep
	Steps *Number // the encoding of that count, which is an int64
}

// A Const is written whatever its field holds, and must be there when read.
type Const struct {
	GoName
	Number  *Number // of an integer, whose Default is the constant; else nil
	Text    string  // of a string or byte array
	IsArray bool
}

// Literal returns the constant as Go would write it.
func (c *Const) Literal() string {
	if c.Number != nil {
		return c.Number.Default.Text
	}
	return strconv.Quote(c.Text)
}

// A Padding is zero bytes, which a decoder ignores.
type Padding struct {
	GoName
	Bytes int
}

// A Marshaled is what MarshalBinary or MarshalText returns, with its length.
type Marshaled struct {
	GoName
	Length Length
	IsText bool
}

// Method returns what the names of its methods end with.
func (m *Marshaled) Method() string {
	if m.IsText {
		return "Text"
	}
	return "Binary"
}

// A Translated is whatever a translator writes.
type Translated struct {
	GoName
	Translator
}

// A Translator is what a user's translator says of itself.
type Translator struct {
	WireID  string
	MaxBits uint64 // Unbounded if not declared
}

// A Struct is a header and a body.
type Struct struct {
	GoName
	Fields  []*Field // in this version
	Absent  []*Field // in other versions
	Layout  StructLayout
	Vector  bool // its numbers take their tag from the field that holds it
	IsArray bool // it is a Go array whose elements have different encodings
}

// A StructLayout says whether a struct is plain, and in which byte order.
type StructLayout uint8

// The layouts.
const (
	Ordinary StructLayout = iota
	LittleEndian
	BigEndian
)

// An Array is a fixed number of elements.
type Array struct {
	GoName
	Len  int
	Elem *Field
}

// A Slice is any number of elements.
type Slice struct {
	GoName
	Length Length
	Elem   *Field
}

// A Map is entries, in the order of their keys.
type Map struct {
	GoName
	Length    Length
	Key, Elem *Field
	Order     KeyOrder
}

// A KeyOrder is how the keys of a map are sorted.
type KeyOrder uint8

// The orders.
const (
	ByEncoding KeyOrder = iota // bytewise, by each key's own message
	BySigned
	ByUnsigned
	ByText // bytewise
)

// A Pointer is its target. Whether it has one is its field's header bit. A
// field with no such bit, as in a plain layout, must not be nil.
type Pointer struct {
	GoName
	Elem *Field
}

// A Union is the code of a case, and then a value of that case.
type Union struct {
	GoName
	Format  wire.Format
	Nilable bool   // code 0 stands for nil
	Cases   []Case // in this version, by rising code
	Absent  []Case // in other versions
}

// A Case is one member of a union.
type Case struct {
	Code     uint64
	Span     Span
	Indirect bool // the union holds a pointer, and Field is its target
	Field    *Field

	// Converted is set if Field describes a stand-in. It names the case's own Go type, or what that holds if it has no name.
	Converted *GoName
}

// A Length says where a string, slice or map ends.
type Length struct {
	Extent Extent
	Format wire.Format // of a prefix
	End    byte        // that ends a Terminated
	Max    uint64      // the greatest length, which is the only one of a Fixed
}

// An Extent is a way to tell a length.
type Extent uint8

// The extents.
const (
	Prefixed   Extent = iota // it comes first
	Terminated               // a byte follows the last element
	Counted                  // earlier fields give it: see Field.Count
	Fixed                    // it is Length.Max
	Rest                     // the input ends with the last byte or element
)

// NeededElemBits returns the least that an element or entry must take, so that the input
// bounds their count or, with count=rest, tells it.
func (l *Length) NeededElemBits() uint64 {
	if l.Extent == Rest {
		return 8
	}
	return 1
}

// LengthOf returns the length of t, or nil if it has none.
func LengthOf(t Type) *Length {
	switch t := t.(type) {
	case *String:
		return &t.Length
	case *Marshaled:
		return &t.Length
	case *Slice:
		return &t.Length
	case *Map:
		return &t.Length
	case Coded, *Time, *Const, *Padding, *Translated, *Struct, *Array, *Pointer, *Union:
	}
	return nil
}

// DefaultOf returns the default of t, or nil if it has none.
func DefaultOf(t Type) *Default {
	switch t := t.(type) {
	case *Number:
		return t.Default
	case *Choice:
		return t.Default
	case *Rotation:
		return t.Default
	case *String:
		return t.Default
	case *Time, *SteppedTime, *Const, *Padding, Opaque, Composite:
	}
	return nil
}

// NumberOf returns the encoding of a number or an integer constant, or else nil.
func NumberOf(t Type) *Number {
	if c, ok := t.(*Const); ok {
		return c.Number
	}
	n, _ := t.(*Number)
	return n
}

// CodeFormat returns how the code is written.
func (n *Number) CodeFormat() wire.Format { return n.Format }

// CodeFormat returns how the code is written.
func (c *Choice) CodeFormat() wire.Format { return c.Format }

// CodeFormat returns how the code is written.
func (r *Rotation) CodeFormat() wire.Format { return r.Format }

// CodeFormat returns how the code is written.
func (t *SteppedTime) CodeFormat() wire.Format { return t.Steps.Format }

// DeltaWidth returns the width in which a delta subtracts two codes.
func (n *Number) DeltaWidth() uint {
	if n.Go.Family == quant.Bool {
		return 1
	}
	return n.Format.Width
}

func (*Number) isType()      {}
func (*Choice) isType()      {}
func (*Rotation) isType()    {}
func (*String) isType()      {}
func (*Time) isType()        {}
func (*SteppedTime) isType() {}
func (*Const) isType()       {}
func (*Padding) isType()     {}
func (*Marshaled) isType()   {}
func (*Translated) isType()  {}
func (*Struct) isType()      {}
func (*Array) isType()       {}
func (*Slice) isType()       {}
func (*Map) isType()         {}
func (*Pointer) isType()     {}
func (*Union) isType()       {}

func (*Number) isLeaf()      {}
func (*Choice) isLeaf()      {}
func (*Rotation) isLeaf()    {}
func (*String) isLeaf()      {}
func (*Time) isLeaf()        {}
func (*SteppedTime) isLeaf() {}
func (*Const) isLeaf()       {}
func (*Padding) isLeaf()     {}
func (*Marshaled) isLeaf()   {}
func (*Translated) isLeaf()  {}

func (*Number) isCoded()      {}
func (*Choice) isCoded()      {}
func (*Rotation) isCoded()    {}
func (*SteppedTime) isCoded() {}

func (*Marshaled) isOpaque()  {}
func (*Translated) isOpaque() {}

func (*Struct) isComposite()  {}
func (*Array) isComposite()   {}
func (*Slice) isComposite()   {}
func (*Map) isComposite()     {}
func (*Pointer) isComposite() {}
func (*Union) isComposite()   {}

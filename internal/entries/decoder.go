package entries

import (
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/learn"
)

// A Decoder has what it takes to read entities of one type. Only one goroutine may use it at a time.
type Decoder struct {
	// Binding is of the entity, and has no migrations.
	Binding *bind.Binding

	// New returns a pointer to a zero entity.
	New func() any

	// Copy returns a pointer to a copy of an entity, as made by assignment. It is nil unless such
	// a copy shares nothing that can change, and each body is then decoded twice.
	Copy func(entity any) any

	// Trace, if it is not nil, is told what each bit of a packet's data is for.
	Trace func(Span)

	// PassesUnknownBases is for a view that may have missed the start of its sender. An ordinary
	// patch whose base the view lacks is then passed over, and leaves its slot empty.
	PassesUnknownBases bool

	// LacksEarlier says that the view has missed the start of its sender. A slot's first state
	// there may then have had an older one, so it is no base for a learned patch.
	LacksEarlier bool

	divided *delta.Divided
	models  []*learn.Model // oldest first

	// These are scratch.
	step            learn.Step
	marked          []uint16
	listed, numbers []int32
}

// A Span is some bits of a packet's data that have one purpose. The spans of a packet that
// is not refused come in the order of reading, and add up to all of its data.
type Span struct {
	Role Role
	Slot int    // the number of the entry's slot, or −1 before and after the entries
	Path string // of a Miss or a Rest, from the entity, such as ".At.X"
	Bits int
	Body []byte // of a Whole or a Patch; the unused bits of its last flag byte are lent out
	Base any    // of a Patch; a pointer to an entity, which must not be changed, or nil if it is unknown
}

// A Role is what a Span is for.
type Role uint8

// The roles.
const (
	ModelID Role = iota
	Slots        // which slots have entries
	Lead         // what an entry is and, in a learned patch, which fields have changed
	Whole        // an entity's message
	Patch        // an entity's ordinary patch
	Miss         // of one code of a learned patch
	Rest         // a field of a learned patch that is not a code
	Padding
)

// MaxModels is how many models a Decoder keeps.
const MaxModels = 4

// Compile checks a model's message against the type of binding, and returns the model.
func Compile(binding *bind.Binding, divided *delta.Divided, fingerprint uint64, id uint32, data []byte) (*learn.Model, error) {
	if wanted := binding.Fingerprint(); fingerprint != wanted {
		return nil, fmt.Errorf("replica: %w: the model is of another type or version than %s: its fingerprint is %016x, and not %016x",
			pk.ErrType, binding.Type(), fingerprint, wanted)
	}
	if learn.ID(data) != id {
		return nil, fmt.Errorf("replica: %w: the model's data does not match its ID", pk.ErrInvalid)
	}
	model, err := learn.Compile(data, divided.Forms)
	if err != nil {
		return nil, fmt.Errorf("replica: the model: %w", err)
	}
	return model, nil
}

// Use lets packets name the model whose message has the given fields. After an error, d is as it was.
func (d *Decoder) Use(fingerprint uint64, id uint32, data []byte) error {
	model, err := d.Compile(fingerprint, id, data)
	if err == nil {
		d.UseCompiled(model)
	}
	return err
}

// Compile is the function [Compile] for the type of d.
func (d *Decoder) Compile(fingerprint uint64, id uint32, data []byte) (*learn.Model, error) {
	d.divide()
	return Compile(d.Binding, d.divided, fingerprint, id, data)
}

// UseCompiled is Use for a model that has been compiled for the type of d, by any Decoder.
func (d *Decoder) UseCompiled(model *learn.Model) {
	d.divide()
	d.models = slices.DeleteFunc(d.models, func(old *learn.Model) bool { return old.ID == model.ID })
	if len(d.models) == MaxModels {
		d.models = slices.Delete(d.models, 0, 1)
	}
	d.models = append(d.models, model)
}

func (d *Decoder) divide() {
	if d.divided == nil {
		d.divided = d.Binding.Divide()
	}
}

// Refuse returns the error for a packet that is refused at an offset of its data.
func Refuse(kind error, offset int, format string, args ...any) error {
	return &pk.Error{Path: "Packet", Offset: offset, Err: fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))}
}

// Check refuses a header that no sender writes.
func (h Header) Check() error {
	if h.Sender == 0 || h.Seq > SeqMask || h.Back > Window || h.Coding > NamedModel {
		return Refuse(pk.ErrInvalid, 0, "its header is not one that this release writes")
	}
	return nil
}

package inspect

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/delta"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/entries"
	"github.com/pkwire/pk/internal/fault"
)

// An entityReporter turns the spans of one world packet into parts. A part's path has the
// entity's key, so the spans of an entry wait until the whole entry has been read.
type entityReporter struct {
	binding *bind.Binding
	message feedMessage
	waiting []entries.Span
}

func (r *entityReporter) take(span entries.Span) { r.waiting = append(r.waiting, span) }

func (r *entityReporter) endEntry(e *entries.Entry[heldEntity]) error {
	var key string
	if e.Value != nil {
		key = keyOf(r.binding, e.Value)
	} else if e.Slot != nil {
		key = e.Slot.Held.key
	}
	entity := r.placeOf(key, e.Number)
	isRemoval := e.Value == nil && !hasSpan(r.waiting, entries.Patch)
	isLearned := e.Base != nil && !hasSpan(r.waiting, entries.Patch)

	if err := r.flush(key); err != nil {
		return err
	}
	if isRemoval {
		r.message.emit(engine.Part{Place: entity, Role: engine.Value, Text: "(removed)"}, 0)
	}
	if isLearned {
		return r.reportChanges(entity, e.Base, e.Value)
	}
	return nil
}

func hasSpan(spans []entries.Span, role entries.Role) bool {
	for _, span := range spans {
		if span.Role == role {
			return true
		}
	}
	return false
}

// placeOf returns the place of an entity. An entity whose key is unknown goes by its slot.
func (r *entityReporter) placeOf(key string, slot int) engine.Place {
	pipe := r.message.pipe
	return engine.Place{Path: pipe + "[" + cmp.Or(key, fmt.Sprint("slot ", slot)) + "]", Shape: pipe + "[]"}
}

// keyOf returns the key of an entity as text, or "" if it has none.
func keyOf(b *bind.Binding, entity any) string {
	pointer := b.Key(entity)
	if pointer == nil {
		return ""
	}
	key := reflect.ValueOf(pointer).Elem()
	if key.Kind() == reflect.String {
		return fault.Shorten(strconv.Quote(key.String()))
	}
	return fault.Shorten(fmt.Sprint(key))
}

var indexes = regexp.MustCompile(`\[\d+\]`)

// flush reports the spans that wait, which are of the entity with the given key.
func (r *entityReporter) flush(key string) error {
	m := r.message
	spans := r.waiting
	r.waiting = r.waiting[:0]
	for _, span := range spans {
		switch span.Role {
		case entries.ModelID:
			m.emit(overhead(m.pipe, "header", "model"), span.Bits)
		case entries.Slots:
			m.emit(overhead(m.pipe, "slots", ""), span.Bits)
		case entries.Lead:
			m.emit(overhead(m.pipe, "leads", ""), span.Bits)
		case entries.Padding:
			m.emit(engine.Part{Role: engine.Padding}, span.Bits)
		case entries.Miss, entries.Rest:
			field := r.placeOf(key, span.Slot)
			field.Path += span.Path
			field.Shape += indexes.ReplaceAllString(span.Path, "[]")
			m.emit(engine.Part{Place: field, Role: engine.Edit, Text: "learned"}, span.Bits)
		case entries.Whole, entries.Patch:
			watcher := delta.Watcher{Root: r.placeOf(key, span.Slot), Emit: m.emitTraced}
			if err := r.traceBody(span.Body, span.Base, span.Role == entries.Patch, watcher); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *entityReporter) traceBody(body []byte, base any, isPatch bool, watcher delta.Watcher) error {
	// The body has been read within the limits already.
	_, _, err := r.binding.TraceOpen(body, base, isPatch, &engine.Account{Left: math.MaxInt}, watcher)
	return err
}

// reportChanges reports the values that a learned patch has changed, as parts with no bits. The
// patch's own bits say only how far off each guess was, so the values come from an ordinary patch.
func (r *entityReporter) reportChanges(entity engine.Place, base, value any) error {
	patch, differs := r.binding.AppendPatch(nil, base, value)
	if !differs {
		return nil
	}
	return r.traceBody(patch.Buf, base, true, delta.Watcher{Root: entity, Emit: func(part engine.Part) {
		if text := valueOf(part); text != "" {
			r.message.emit(engine.Part{Place: part.Place, Role: engine.Value, Text: text}, 0)
		}
	}})
}

package bind

import (
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// This file reads whole messages. Each entry point tries the Flat or the
// accelerator, and then the general path.

// isPlainPointer reports whether an any with these words holds a *T that is not
// nil, where T is b's type. Only such a target is offered to an accelerator.
func (b *Binding) isPlainPointer(words mem.Interface) bool {
	return words.Type == b.pointerWord && words.Data != nil
}

// Unmarshal decodes all of data into v.
func (b *Binding) Unmarshal(data []byte, v any) error { return unmarshalBy(nil, b, data, v) }

// unmarshalBy is to Unmarshal what appendBy is to Append.
func unmarshalBy(h *Handle, b *Binding, data []byte, v any) error {
	if h != nil {
		b = h.Current()
		if b == nil {
			return h.unmarshalAfresh(data, v)
		}
	}
	// This repeats consumeFast, since the call would show in a small message.
	if words := mem.WordsOf(v); b.isPlainPointer(words) {
		length := engine.Declined
		if b.flat != nil {
			length = b.flat.Get(data, words.Data)
		} else if b.whole != nil {
			length, _ = b.whole.Consume(data, words.Data, b.Limits.Depth, b.Limits.Budget(len(data)))
		}
		if length == len(data) {
			return nil
		}
	}
	return b.unmarshalGenerally(data, v)
}

func (b *Binding) unmarshalGenerally(data []byte, v any) error {
	if b.migrating != nil {
		return b.upAfter(b.Unmigrated().Unmarshal(data, v), v)
	}
	length, err := b.consumeGenerally(data, v, &engine.Account{Left: b.Limits.Budget(len(data))})
	if err == nil && length < len(data) {
		return b.Error(engine.LeftOver(length, len(data)))
	}
	return err
}

// Consume decodes the message at the start of data into v, takes its memory from
// account, and returns its length.
func (b *Binding) Consume(data []byte, v any, account *engine.Account) (int, error) {
	if length := b.consumeFast(data, v, account); length != engine.Declined {
		return length, nil
	}
	return b.consumeGenerally(data, v, account)
}

// Await is Consume for a message that is still arriving from source. Often all of it has come already.
func (b *Binding) Await(source wire.Source, v any) (int, error) {
	if b.migrating != nil {
		length, err := b.Unmigrated().Await(source, v)
		return b.lengthAfterUp(length, err, v)
	}
	// The length is not known yet, so this try gets only the memory that any message may use.
	account := engine.Account{Left: b.Limits.Budget(0)}
	if length := b.consumeFast(source.Arrived(), v, &account); length != engine.Declined {
		return length, nil
	}
	p, err := b.Target(v)
	if err != nil {
		return 0, err
	}
	return b.DecodeArriving(source, p, b.whole != nil)
}

// consumeFast returns engine.Declined if the accelerator declines, or there is none.
func (b *Binding) consumeFast(data []byte, v any, account *engine.Account) int {
	words := mem.WordsOf(v)
	if b.whole == nil || !b.isPlainPointer(words) {
		return engine.Declined
	}
	if b.flat != nil {
		return b.flat.Get(data, words.Data)
	}
	length, memoryLeft := b.whole.Consume(data, words.Data, b.Limits.Depth, account.Left)
	if length != engine.Declined {
		account.Left = memoryLeft
	}
	return length
}

func (b *Binding) consumeGenerally(data []byte, v any, account *engine.Account) (int, error) {
	if b.migrating != nil {
		length, err := b.Unmigrated().Consume(data, v, account)
		return b.lengthAfterUp(length, err, v)
	}
	words := mem.WordsOf(v)
	if b.Accelerator.Calling != nil && b.isPlainPointer(words) {
		return b.DecodeCalling(data, words.Data, account)
	}
	p, err := b.Target(v)
	if err != nil {
		return 0, err
	}
	declined := b.whole != nil && b.isPlainPointer(words)
	return b.Decode(data, p, account, declined)
}

// Declines reports whether b's accelerator fails to write *v, or to read its message
// into *v, although it takes such a type whole. It is for tests.
func (b *Binding) Declines(v any, message []byte) bool {
	b = b.Unmigrated()
	p := mem.WordsOf(v).Data
	if calling := b.Accelerator.Calling; calling != nil {
		_, _, putReplay := calling.Append(make([]byte, 0, 2*len(message)+wire.Slack), p, b.Limits.Depth)
		_, _, getReplay := calling.Consume(message, p, b.Limits.Depth, b.Limits.Budget(len(message)))
		return putReplay != nil || getReplay != nil
	}
	if b.whole == nil {
		return !b.CallsUser
	}
	_, wrote := b.whole.Append(nil, p, b.Limits.Depth)
	length, _ := b.whole.Consume(message, p, b.Limits.Depth, b.Limits.Budget(len(message)))
	return !wrote || length != len(message)
}

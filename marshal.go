package pk

import "sync"

// Marshal returns the message of v. One outer pointer is removed, so v and &v
// give the same bytes; nil is an error.
func Marshal(v any) ([]byte, error) { return defaultRegistry.Marshal(v) }

// Append appends the message of v to dst. It may overwrite any of the spare
// capacity of dst. On error, dst comes back at its old length.
func Append(dst []byte, v any) ([]byte, error) { return defaultRegistry.Append(dst, v) }

// maxPooled is the largest buffer that Marshal keeps for the next call.
const maxPooled = 1 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Marshal is [Marshal] with the translators, unions and limits of r.
func (r *Registry) Marshal(v any) ([]byte, error) {
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	message, err := r.Append((*buffer)[:0], v)
	if err != nil {
		return nil, err
	}
	if cap(message) > maxPooled {
		return message, nil
	}
	*buffer = message
	own := make([]byte, len(message))
	copy(own, message)
	return own, nil
}

// Append is [Append] with the translators, unions and limits of r.
func (r *Registry) Append(dst []byte, v any) ([]byte, error) {
	b, err := r.binding(v)
	if err != nil {
		return dst, err
	}
	return b.Append(dst, v)
}

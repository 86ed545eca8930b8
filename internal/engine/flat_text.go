package engine

import "unsafe"

// A flatText is the fast path for a whole message that has no header, and is
// made of short strings and runs of memory, as chat and logins are.
type flatText []step

func newFlatText(r *record) flatText {
	pr := r.program
	if pr == nil || pr.header > 0 {
		return nil
	}
	steps, hasString := pr.steps[1:len(pr.steps)-1], false
	for i := range steps {
		isString := steps[i].op == opString
		if hasString = hasString || isString; !isString && !steps[i].op.copies() {
			return nil
		}
	}
	if !hasString {
		return nil
	}
	return steps
}

// encode writes the message to the spare capacity of dst, and returns the new
// length of dst, or -1 if it does not fit or a string is not short.
func (f flatText) encode(dst []byte, p unsafe.Pointer) int {
	out, pos := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)
	for i := range f {
		s := &f[i]
		src, size := unsafe.Add(p, s.offset), s.size
		if s.op == opString {
			text := *(*string)(src)
			if len(text) > size || pos == cap(dst) {
				return -1
			}
			*(*byte)(unsafe.Add(out, pos)) = byte(len(text))
			src, size, pos = unsafe.Pointer(unsafe.StringData(text)), len(text), pos+1
		}
		switch {
		case size > cap(dst)-pos:
			return -1
		case size >= 16:
			moveLong(unsafe.Add(out, pos), src, size)
		case size >= 8:
			moveEnds[[8]byte](unsafe.Add(out, pos), src, size)
		case size >= 4:
			moveEnds[[4]byte](unsafe.Add(out, pos), src, size)
		case size > 0:
			moveTiny(unsafe.Add(out, pos), src, size)
		}
		pos += size
	}
	return pos
}

// decode reads the message at the start of data, and returns its length, or -1
// if it is cut off or a string is not short. Its strings take less memory than
// its input, so any limit with a MemoryPerByte allows them.
func (f flatText) decode(p unsafe.Pointer, data []byte) int {
	d, pos := pooledDecoder(), 0 // for its arena alone
	for i := range f {
		s := &f[i]
		dst, size := unsafe.Add(p, s.offset), s.size
		if s.op == opString {
			if pos++; pos <= len(data) {
				size = int(data[pos-1])
			}
		}
		if size > s.size || size > len(data)-pos {
			pos = -1
			break
		}
		in := data[pos : pos+size]
		switch pos += size; {
		case s.op == opCopy1:
			*(*byte)(dst) = in[0]
		case s.op != opString:
			copy(bytesAt(dst, uintptr(size)), in)
		case *(*string)(dst) != string(in):
			*(*string)(dst) = d.newString(in)
		}
	}
	decoders.Put(d)
	return pos
}

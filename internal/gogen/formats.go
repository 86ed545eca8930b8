package gogen

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/pkwire/pk/internal/wire"
)

// This file writes and reads codes, in each format.

// maxMerged is the most bits that are moved as one number. Up to 7 more are in the flag byte.
const maxMerged = 56

var oneBit = wire.Format{Layout: wire.Bits, Width: 1}

// A bitField waits to be moved together with its neighbours.
type bitField struct {
	width int
	code  operand       // for a put
	use   func(operand) // for a get
	then  func()        // for a put, writes the bytes that follow these bits; or nil
}

func widthOf(fields []bitField) (width int) {
	for _, f := range fields {
		width += f.width
	}
	return width
}

// put writes a code. It may do so later, so the code must stay what it is.
func (g *function) put(format wire.Format, code operand) {
	switch width := int(format.Width); format.Layout {
	case wire.Bits:
		if width > maxMerged {
			code = g.hold("code", code)
			g.queue(bitField{width: 32, code: code.as("uint32")})
			code = code.shifted(-32)
			width -= 32
		}
		g.queue(bitField{width: width, code: code})
	case wire.HighBits:
		g.queueHigh(bitField{width: width, code: code})
	case wire.Bytes:
		g.flush()
		g.store(code, width/8, format.BigEndian)
	case wire.VarHalf:
		// Its bytes wait too. Their size decides where the next ones go, and a CPU may hold
		// back the loads of the next fields for as long as it does not know that.
		code = g.hold("code", code)
		hasLow := g.hold("hasLow", wide("(%s&0xff + 0xff) >> 8", code))
		g.queue(bitField{width: 1, code: hasLow, then: func() {
			g.store(code, 2, true)
			g.passIf(hasLow, 1)
		}})
	case wire.Varint, wire.Uvarint:
		g.weight++
		if format.Layout == wire.Varint {
			code = zigzag(g.hold("code", code))
		}
		code = g.hold("code", code)
		g.catchUp()
		g.say("if %s < 1<<56 && uint(at.Pos+8) <= uint(len(b)) {\nword, size := %s.Spread(%[1]s)", code, g.pkrt)
		g.say("%s.PutUint64(b[at.Pos:at.Pos+8:at.Pos+8], word)\nat.Pos += size", g.byteOrder(false))
		g.orPutUvarint(code)
	}
}

// zigzag returns the uvarint that stands for the signed number in a variable.
func zigzag(variable operand) operand { return wide("%s<<1 ^ uint64(int64(%[1]s)>>63)", variable) }

// unzigzag undoes zigzag.
func unzigzag(variable string) operand { return wide("%s>>1 ^ -(%[1]s & 1)", variable) }

// orPutUvarint ends an if statement that has written the usual values of a uvarint.
func (g *function) orPutUvarint(code operand) {
	g.say("} else if at.Pos = %s.PutUvarint(b, at.Pos, %s); at.Pos < 0 {\nreturn at\n}", g.pkrt, code.wide().bare())
}

// take reads a code, and gives it to use. It may do so later, at the next flush.
func (g *function) take(format wire.Format, use func(operand)) {
	switch width := int(format.Width); format.Layout {
	case wire.Bits:
		if width <= maxMerged {
			g.queue(bitField{width: width, use: use})
			return
		}
		var low operand
		g.queue(bitField{width: 32, use: func(code operand) { low = code }})
		g.queue(bitField{width: width - 32, use: func(high operand) { use(wide("%s | %s<<32", low, high)) }})
	case wire.HighBits:
		g.queueHigh(bitField{width: width, use: use})
	case wire.Bytes:
		g.flush()
		use(g.load(width/8, format.BigEndian))
	case wire.VarHalf:
		hasLow := g.takeNow("hasLow", oneBit)
		g.advance()
		last := g.let("last", "at.Pos + int(%s)", hasLow)
		g.declineIf("uint(%s) >= uint(len(b))", last)
		code := g.hold("code", wide("uint64(b[at.Pos])<<8 | uint64(b[%s])*%s", last, hasLow))
		g.say("at.Pos = %s + 1", last)
		use(code)
	case wire.Varint, wire.Uvarint:
		g.weight++
		g.catchUp()
		code := g.newName("code")
		size := g.newName("size")
		g.say("%s, %s := %s.Gather(at.Word(b))\nif %[2]s > 0 {\nat.Pos += %[2]s", code, size, g.pkrt)
		g.orUvarint(code)
		if format.Layout == wire.Varint {
			use(unzigzag(code))
		} else {
			use(operand{code, "uint64"})
		}
	}
}

// takeNow reads a code into a variable.
func (g *function) takeNow(stem string, format wire.Format) (code operand) {
	g.take(format, func(taken operand) { code = g.hold(stem, taken) })
	g.flush()
	return code
}

// putCount is put for a count, which is likely to be small.
func (g *function) putCount(format wire.Format, count operand) {
	if format.Layout != wire.Uvarint {
		g.put(format, count)
		return
	}
	g.catchUp()
	g.say("if %s < 0x80 && at.Pos < len(b) {\nb[at.Pos] = %s\nat.Pos++", count, count.as("byte"))
	g.orPutUvarint(count)
}

// takeCount undoes putCount.
func (g *function) takeCount(stem string, format wire.Format) operand {
	if format.Layout != wire.Uvarint {
		return g.takeNow(stem, format)
	}
	g.catchUp()
	count := g.newName(stem)
	g.say("var %s uint64\nif at.Pos < len(b) && b[at.Pos] < 0x80 {\n%[1]s = uint64(b[at.Pos])\nat.Pos++", count)
	g.orUvarint(count)
	return operand{count, "uint64"}
}

// orUvarint is orPutUvarint for a get, which reads into a variable.
func (g *function) orUvarint(variable string) {
	g.say("} else if %s, at.Pos = %s.Uvarint(b, at.Pos); at.Pos < 0 {\nreturn at\n}", variable, g.pkrt)
}

func (g *function) byteOrder(bigEndian bool) string {
	if bigEndian {
		return g.binary + ".BigEndian"
	}
	return g.binary + ".LittleEndian"
}

// store writes a code in size bytes, and may overwrite a few more.
func (g *function) store(code operand, size int, bigEndian bool) {
	stored := 1 << bits.Len(uint(size-1))
	window, start := g.reach(stored)
	offset := g.offset(start)
	g.ahead += size
	if bigEndian {
		code = code.shifted(8 * (stored - size))
	}
	code = code.as(unsigned(8 * stored))
	if stored == 1 {
		g.say("%s[%s] = %s", window, offset, code.bare())
	} else {
		g.say("%s.PutUint%d(%s[%s:], %s)", g.byteOrder(bigEndian), 8*stored, window, offset, code.bare())
	}
}

// load reads a code of size bytes, and no more.
func (g *function) load(size int, bigEndian bool) operand {
	window, offset := g.reach(size)
	g.ahead += size
	loaded := 1 << (bits.Len(uint(size)) - 1)
	loadAt := func(offset int) operand {
		if loaded == 1 {
			return operand{fmt.Sprintf("%s[%d]", window, offset), "uint8"}
		}
		return operand{fmt.Sprintf("%s.Uint%d(%s[%d:])", g.byteOrder(bigEndian), 8*loaded, window, offset), unsigned(8 * loaded)}
	}
	if loaded == size {
		return loadAt(offset)
	}
	// The two loads overlap, and agree where they do.
	low, high := loadAt(offset), loadAt(offset+size-loaded)
	if bigEndian {
		low, high = high, low
	}
	return wide("%s | %s", low.wide(), high.shifted(8*(size-loaded)).bare())
}

func (g *function) queue(field bitField) {
	if widthOf(g.pending)+field.width > maxMerged {
		g.flush()
	}
	g.pending = append(g.pending, field)
}

// queueHigh moves big-endian bit fields once they fill whole bytes. No other field
// comes between them, and they share no byte with the flags: see wholeHighBits.
func (g *function) queueHigh(field bitField) {
	g.flush()
	g.highBits = append([]bitField{field}, g.highBits...) // the last field has the lowest bits
	fields, width := g.highBits, widthOf(g.highBits)
	if width%8 != 0 {
		return
	}
	g.highBits = nil
	if g.reads {
		split(g.hold("bits", g.load(width/8, true)), fields)
	} else {
		g.store(g.merge(fields), width/8, true)
	}
}

// flush moves the bit fields that are waiting.
func (g *function) flush() {
	fields, width := g.pending, widthOf(g.pending)
	g.pending = nil
	switch {
	case fields == nil:
	case g.reads:
		split(g.getBits(width), fields)
	default:
		g.putFields(fields)
	}
}

// putFields writes bit fields as one number, but for where bytes come between them.
func (g *function) putFields(fields []bitField) {
	start := 0
	for i, f := range fields {
		if f.then == nil && i < len(fields)-1 {
			continue
		}
		g.putBits(g.merge(fields[start:i+1]), widthOf(fields[start:i+1]))
		start = i + 1
		if f.then != nil {
			f.then()
		}
	}
}

// merge returns a variable that has the codes of fields, with the first lowest.
func (g *function) merge(fields []bitField) operand {
	return operand{g.let("bits", "%s", merged(fields)), "uint64"}
}

func merged(fields []bitField) string {
	var terms []string
	for i, f := range fields {
		shift := widthOf(fields[:i])
		if term := f.code.wide(); shift > 0 || len(fields) == 1 {
			terms = append(terms, term.shifted(shift).bare())
		} else {
			terms = append(terms, term.text)
		}
	}
	if len(terms) > 2 {
		return strings.Join(terms, " |\n")
	}
	return strings.Join(terms, " | ")
}

// split undoes merge.
func split(bits operand, fields []bitField) {
	for i, f := range fields {
		f.use(wide("%s & %#x", bits.shifted(-widthOf(fields[:i])).bare(), wire.Mask(uint(f.width))))
	}
}

func (g *function) putBits(bits operand, width int) {
	if g.free == unknown {
		g.advance()
		g.say("%s\nat.StoreBits(b, %s)\nat = at.Pass(%d)", g.needBytes(8), bits, width)
		return
	}
	if g.free > 0 {
		g.flagBits = append(g.flagBits, bits.shifted(8-g.free).bare())
	}
	size := (width - g.free + 7) / 8
	if size > 0 {
		g.fillFlagByte()
		g.store(bits.shifted(-g.free), size, false)
	}
	g.passBits(width, size)
}

// fillFlagByte adds to the open flag byte the bits that wait for it. They are
// added together, since each change of the byte would have to wait for the last.
func (g *function) fillFlagByte() {
	if g.flagBits != nil {
		g.say("b[at.Flag] |= byte(%s)", strings.Join(g.flagBits, " | "))
	}
	g.flagBits = nil
}

// getBits returns a variable whose lowest bits are the next ones.
func (g *function) getBits(width int) operand {
	if g.free == unknown {
		g.advance()
		peek := "Peek"
		if width <= 8 {
			peek = "PeekByte"
		}
		bits := g.let("bits", "at.%s(b)", peek)
		g.say("at = at.Pass(%s, %d)", bits, width)
		g.declineIf("at.Pos > len(b)")
		return operand{bits, "uint64"}
	}
	next := wide("at.Held")
	size := (width - g.free + 7) / 8
	if size > 0 && g.free > 0 {
		next = wide("at.Held | %s", g.load(size, false).shifted(g.free).bare())
	} else if size > 0 {
		next = g.load(size, false)
	}
	bits := g.hold("bits", next)
	g.say("at.Held = %s", bits.shifted(-width).bare())
	g.passBits(width, size)
	return bits
}

// passBits notes that width bits have been moved, for which size bytes were opened.
func (g *function) passBits(width, size int) {
	g.free = (g.free - width) & 7
	switch offset := g.offset(g.ahead - 1); {
	case size == 0 || g.free == 0:
	case offset == "0":
		g.say("at.Flag = at.Pos")
	default:
		g.say("at.Flag = at.Pos + %s", offset)
	}
}

// align closes the flag byte.
func (g *function) align() {
	g.flush()
	if g.reads && g.free != 0 {
		g.declineIf("at.Held != 0")
	}
	g.free = 0
}

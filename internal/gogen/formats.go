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
		code = g.hold("code", code)
		hasLow := g.hold("hasLow", wide("(%s&0xff + 0xff) >> 8", code))
		g.queue(bitField{width: 1, code: hasLow})
		g.flush()
		g.store(code, 2, true)
		g.passIf(hasLow, 1)
	case wire.Varint, wire.Uvarint:
		g.weight++
		if format.Layout == wire.Varint {
			code = g.hold("code", code)
			code = wide("%s<<1 ^ uint64(int64(%[1]s)>>63)", code)
		}
		code = g.hold("code", code)
		g.catchUp()
		g.say("if %s < 1<<56 && len(b)-at.Pos >= 8 {\nword, size := %s.Spread(%[1]s)", code, g.pkrt)
		g.say("%s.PutUint64(b[at.Pos:at.Pos+8:at.Pos+8], word)\nat.Pos += size", g.byteOrder(false))
		g.orPutUvarint(code)
	}
}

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
		g.say("%s", g.need(fmt.Sprintf("1+int(%s)", hasLow)))
		code := g.hold("code", wide("uint64(b[at.Pos])<<8 | uint64(b[at.Pos+int(%s)])&-%[1]s", hasLow))
		g.say("at.Pos += 1 + int(%s)", hasLow)
		use(code)
	case wire.Varint, wire.Uvarint:
		g.weight++
		g.catchUp()
		code := g.newName("code")
		size := g.newName("size")
		g.say("%s, %s := %s.Gather(at.Word(b))\nif %[2]s > 0 {\nat.Pos += %[2]s", code, size, g.pkrt)
		g.orUvarint(code)
		if format.Layout == wire.Varint {
			use(wide("%s>>1 ^ -(%[1]s & 1)", code))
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
	window, offset := g.reach(stored)
	g.ahead += size
	if bigEndian {
		code = code.shifted(8 * (stored - size))
	}
	code = code.as(unsigned(8 * stored))
	if stored == 1 {
		g.say("%s[%d] = %s", window, offset, code.bare())
	} else {
		g.say("%s.PutUint%d(%s[%d:], %s)", g.byteOrder(bigEndian), 8*stored, window, offset, code.bare())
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
		g.putBits(g.merge(fields), width)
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
		g.say("%s\nat.StoreBits(b, %s)\nat = at.Pass(%d)", g.need("8"), bits, width)
		return
	}
	if g.free > 0 {
		g.say("b[at.Flag] |= %s", bits.shifted(8-g.free).as("byte"))
	}
	size := (width - g.free + 7) / 8
	if size > 0 {
		g.store(bits.shifted(-g.free), size, false)
	}
	g.passBits(width, size)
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
	switch {
	case size == 0 || g.free == 0:
	case g.ahead == 1:
		g.say("at.Flag = at.Pos")
	default:
		g.say("at.Flag = at.Pos + %d", g.ahead-1)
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

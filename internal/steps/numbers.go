package steps

import (
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// integerItem returns the item of a number at offset, taken as an integer.
func integerItem(node *plan.Node, offset uintptr) item {
	n := &desc.NumberOf(node.Desc).Number
	it := item{
		offset: offset, size: node.Size, node: node, number: n, format: n.Format,
		low: n.Low, span: n.Span, base: n.Low - n.Bias,
		goMask: wire.Mask(uint(node.Size) * 8), mask: wire.Mask(n.Format.Width), width: uint64(n.Format.Width),
		bytes: int(n.Format.Width / 8), clamps: n.Clamp, grid: &n.Grid,
	}
	greatest := it.goMask
	if n.Go.Family == quant.Signed {
		greatest /= 2
	}
	it.top = greatest - n.Low
	return it
}

// isCopy reports whether a number is written as it lies in memory.
func isCopy(n *desc.Number) bool {
	inNativeOrder := n.Go.Size == 1 || mem.LittleEndian != n.Format.BigEndian
	return n.Format.Layout == wire.Bytes && n.Verbatim() && inNativeOrder
}

// number picks the op for a number. Whatever has no op of its own goes to codes.
func (b *builder) number(n *desc.Number, general item) {
	it := integerItem(general.node, general.offset)
	kind := &codes
	layout := n.Format.Layout
	it.least, it.most = -n.Largest(), n.Largest()
	if n.Bounded {
		it.least = max(it.least, n.Min)
		it.most = min(it.most, n.Max)
	}
	switch n.Mode {
	case quant.Integer:
		kind = integerOp(n)
	case quant.IEEE:
		kind = floatOp(n)
	case quant.Quantised:
		if layout == wire.Bits {
			// A wrapped value is usual only where Mod leaves it as it is.
			kind = &grids
			it.span = n.Grid.Top()
			it.least = n.Min
			it.most = n.Max
			if n.Grid.Wrap {
				it.least, it.most = n.Grid.Unwrapped()
			}
		}
	case quant.Listed:
		var values []uint64
		for _, raw := range n.List {
			values = append(values, raw&it.goMask)
		}
		if layout == wire.Bits && len(values) <= maxListed {
			it.listing = newListing(values)
			if it.listing != nil {
				kind = &listed
			}
		}
	case quant.Checked, quant.Stepped:
	}
	last := b.lastStep()
	followsSwaps := last != nil && last.kind == &swaps
	if kind == &copies && it.size == 1 && followsSwaps {
		kind = &swaps // so that a byte among big-endian numbers does not split their step
	}
	b.add(kind, roomFor(n.Format), it)
}

// maxListed is the most values of oneof that a listing is tried for.
const maxListed = 64

func integerOp(n *desc.Number) *op {
	switch layout := n.Format.Layout; {
	case isCopy(n):
		return &copies
	case layout == wire.Bytes && n.Verbatim():
		return &swaps
	case layout == wire.Bytes:
		return &fixedInts
	case layout == wire.Uvarint || layout == wire.Varint:
		return &varints
	case layout == wire.Bits && n.Format.Width <= maxBitRun:
		return &bitInts
	case layout == wire.HighBits && n.Format.Width <= maxBitRun:
		return &highBitInts
	default:
		return &codes
	}
}

func floatOp(n *desc.Number) *op {
	switch {
	case isCopy(n):
		return &copies
	case n.Verbatim():
		return &swaps
	case n.Format.Layout == wire.VarHalf:
		return &varHalves
	case n.Format.Width == 16:
		return &halves
	default:
		return &floats
	}
}

package gen

import (
	"math"
	"math/big"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// Range returns the least and the greatest value of an integer. Go's int and uint
// are taken to have 64 bits, whatever the CPU that runs the generator.
func Range(n *desc.Number) (low, high *big.Int) {
	if !n.HasRange() {
		values := make([]*big.Int, len(n.List))
		for i, raw := range n.List {
			values[i] = Integer(n, raw)
		}
		return slices.MinFunc(values, (*big.Int).Cmp), slices.MaxFunc(values, (*big.Int).Cmp)
	}
	low = Integer(n, n.Low)
	high = Integer(n, n.Low+n.Span)
	isOn32BitCPU := n.Native && n.Go.Size == 4
	isLimitedOnlyByCPU := n.Mode == quant.Integer && n.Span == math.MaxUint32 && n.Format.Width == 64 && n.MinText == ""
	if isOn32BitCPU && isLimitedOnlyByCPU {
		low.Lsh(low, 32)
		high.Lsh(high, 32)
		high.Add(high, big.NewInt(math.MaxUint32))
	}
	return low, high
}

// Integer returns the value that a raw number of n stands for.
func Integer(n *desc.Number, raw uint64) *big.Int {
	if n.Go.Family == quant.Signed {
		return big.NewInt(int64(raw))
	}
	return new(big.Int).SetUint64(raw)
}

// EveryCodeIsValid reports whether an integer needs no check when it is read.
func EveryCodeIsValid(n *desc.Number) bool {
	return n.Mode == quant.Integer && n.Span == wire.Mask(n.Format.Width)
}

// Form returns the name that the runtimes have for a format.
func Form(f wire.Format) string {
	switch f.Layout {
	case wire.Uvarint:
		return "uvarint"
	case wire.Varint:
		return "varint"
	case wire.VarHalf:
		return "half"
	case wire.Bits, wire.HighBits:
		return "bits"
	case wire.Bytes:
	}
	if f.BigEndian {
		return "bigEndian"
	}
	return "bytes"
}

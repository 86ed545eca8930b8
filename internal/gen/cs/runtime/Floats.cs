using System;
using System.Runtime.CompilerServices;

namespace PkRuntime
{
    // A float that is narrowed, widened or checked.
    internal sealed class PkFloatTag
    {
        internal static readonly PkFloatTag Half = new PkFloatTag { Width = 16, IsSingle = true };

        internal int Width { get; set; } // on the wire

        internal bool IsSingle { get; set; } // Go holds a float32

        internal bool IsFinite { get; set; }

        internal bool Clamps { get; set; }

        internal (double Min, double Max)? Range { get; set; }

        internal ulong Code(double value)
        {
            if (Range is (double min, double max) && !(value >= min && value <= max) && !(double.IsFinite(value) && (value == Round(min) || value == Round(max))))
            {
                value = Clamps && !double.IsNaN(value) ? Math.Clamp(value, min, max) : throw PkException.Refused(value, $"from {min} to {max}");
            }
            ulong code = Narrow(value);
            if (double.IsFinite(Widen(code)) || (!IsFinite && !double.IsFinite(value)))
            {
                return code;
            }
            double largest = Width == 16 ? 65504 : Width == 32 || IsSingle ? float.MaxValue : double.MaxValue;
            return Clamps && !double.IsNaN(value) ? Narrow(Math.Sign(value) * largest) : throw PkException.Refused(value, $"finite as a float{Width}");
        }

        internal double Value(ulong code)
        {
            double sent = Widen(code), value = IsSingle ? (float)sent : sent;
            bool allowed = !double.IsFinite(value)
                ? !IsFinite && Range is null && !double.IsFinite(sent)
                : !(Range is (double min, double max)) || (value >= min && value <= max) || (value >= Round(min) && value <= Round(max));
            return allowed ? value : throw PkException.Invalid("the float is not allowed here");
        }

        // Rounds to the nearest float16, with ties to even.
        private static ulong ToHalf(float value)
        {
            ulong bits = PkValues.Code(value), sign = (bits >> 16) & 0x8000;
            int exponent = Math.Max((int)((bits >> 23) & 255) - 113, 0);
            double magnitude = Math.Abs(value);
            return sign | (magnitude >= 65520 ? 0x7c00 : (1024 * (ulong)exponent) + (ulong)Math.Round(magnitude * Power(24 - exponent), MidpointRounding.ToEven));
        }

        private static double FromHalf(ulong bits)
        {
            int exponent = (int)(bits >> 10) & 31, fraction = (int)bits & 1023;
            double magnitude = exponent == 31 ? (fraction > 0 ? double.NaN : double.PositiveInfinity)
                : exponent > 0 ? (fraction + 1024) * Power(exponent - 25) : fraction * Power(-24);
            return PkValues.Float64(PkValues.Code(magnitude) | ((bits >> 15) << 63));
        }

        private static double Power(int exponent) => PkValues.Float64((ulong)(exponent + 1023) << 52);

        // A NaN is built by hand, since CPUs disagree about its bits.
        private ulong Narrow(double value) => Width switch
        {
            16 => double.IsNaN(value) ? 0x7e00 : ToHalf((float)value),
            32 => double.IsNaN(value) ? 0x7fc00000 : PkValues.Code((float)value),
            _ => double.IsNaN(value) ? 0x7ff8UL << 48 : PkValues.Code(value),
        };

        private double Widen(ulong code) => Width == 16 ? FromHalf(code) : Width == 32 ? PkValues.Float32(code) : PkValues.Float64(code);

        private double Round(double value) => Widen(Narrow(value));
    }

    // The steps of a quantised float. The order of its operations is part of the format, and
    // each product has a statement of its own, which keeps most compilers from fusing it.
    internal readonly struct PkGrid
    {
        private readonly double min, max, steps, scale, nearZero, least, most;
        private readonly bool wraps, clamps;

        internal PkGrid(double min, double max, double steps, bool isSingle, bool wraps = false, bool clamps = false)
        {
            (this.min, this.max, this.steps, this.wraps, this.clamps) = (min, max, steps, wraps, clamps);
            (scale, nearZero) = (steps / (max - min), 1e-6 * ((max - min) / steps));
            (least, most) = isSingle ? ((double)(float)min, (double)(float)max) : (min, max);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal ulong Code(double value)
        {
            if (!(value >= min && value < max) || (wraps && Math.Abs(value) >= max - min))
            {
                return CodeAtEdge(value);
            }
            double scaled = (value - min) * scale;
            long code = (long)(scaled + 0.5);
            return wraps && code >= (long)steps ? 0 : (ulong)code;
        }

        // For a float32, the caller rounds the result.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal double Value(ulong code)
        {
            double place = (long)code;
            if (code == 0 || place >= steps)
            {
                return End(place);
            }
            double fromMin = min * (steps - place);
            double fromMax = max * place;
            double value = (fromMin + fromMax) / steps;
            return Math.Abs(value) <= nearZero ? 0 : value;
        }

        private double End(double place) => place == 0 ? min : place == steps && !wraps ? max : throw PkException.Invalid("the code is past the range");

        private ulong CodeAtEdge(double value)
        {
            double offset = value - min, turn = max - min;
            if (wraps && !(value >= min && value < max && Math.Abs(value) < turn))
            {
                offset = double.IsFinite(value) ? ((value % turn) - min) % turn : throw PkException.Refused(value, $"finite");
                offset += offset < 0 ? turn : 0;
            }
            else if (!wraps && !(value >= least && value <= most))
            {
                offset = clamps && !double.IsNaN(value) ? Math.Clamp(value, least, most) - min : throw PkException.Refused(value, $"from {min} to {max}");
            }
            double scaled = offset * scale;
            double code = Math.Max(Math.Floor(scaled + 0.5), 0);
            return (ulong)(code < steps ? code : wraps ? 0 : steps);
        }
    }

    // A rotation as the index of its largest component, and the codes of the other three.
    internal sealed class PkRotation
    {
        private readonly int bits;
        private readonly PkGrid grid;

        internal PkRotation(int bits) => (this.bits, grid) = (bits, new PkGrid(-0.7071067811865476, 0.7071067811865476, (1 << bits) - 2, false, clamps: true));

        internal ulong Code(double x, double y, double z, double w)
        {
            w = x == 0 && y == 0 && z == 0 && w == 0 ? 1 : w;
            double xx = x * x, yy = y * y, zz = z * z, ww = w * w;
            double norm = Math.Sqrt(xx + yy + zz + ww);
            (x, y, z, w) = norm > 0 && double.IsFinite(norm) ? (x / norm, y / norm, z / norm, w / norm) : throw PkException.Refused((x, y, z, w), $"a rotation");
            double most = Math.Max(Math.Max(Math.Abs(x), Math.Abs(y)), Math.Max(Math.Abs(z), Math.Abs(w)));
            var (i, largest) = Math.Abs(x) == most ? (0U, x) : Math.Abs(y) == most ? (1U, y) : Math.Abs(z) == most ? (2U, z) : (3U, w);
            int sign = Math.Sign(largest);
            return i | (grid.Code(sign * (i > 0 ? x : y)) << 2) | (grid.Code(sign * (i > 1 ? y : z)) << (2 + bits)) | (grid.Code(sign * (i > 2 ? z : w)) << (2 + (2 * bits)));
        }

        internal (double X, double Y, double Z, double W) Value(ulong code)
        {
            ulong mask = (1UL << bits) - 1;
            double a = grid.Value((code >> 2) & mask), b = grid.Value((code >> (2 + bits)) & mask), c = grid.Value(code >> (2 + (2 * bits)));
            double aa = a * a, bb = b * b, cc = c * c;
            double largest = aa + bb + cc <= 1 ? Math.Sqrt(1 - (aa + bb + cc)) : throw PkException.Invalid("the components of the rotation are too large");
            return (code & 3) switch
            {
                0 => (largest, a, b, c),
                1 => (a, largest, b, c),
                2 => (a, b, largest, c),
                _ => (a, b, c, largest),
            };
        }
    }
}

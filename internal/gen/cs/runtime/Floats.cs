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
            bool canClamp = Clamps && !double.IsNaN(value);
            if (Range is (double min, double max) && !(value >= min && value <= max))
            {
                // An end may round to just outside the range, and a value that was decoded must encode again.
                bool isRoundedEnd = double.IsFinite(value) && (value == Round(min) || value == Round(max));
                if (!isRoundedEnd)
                {
                    value = canClamp ? Math.Clamp(value, min, max) : throw PkException.Refused(value, $"from {min} to {max}");
                }
            }
            ulong code = Narrow(value);
            bool isAllowedSpecial = !IsFinite && !double.IsFinite(value); // an infinity or a NaN that was given as one
            if (double.IsFinite(Widen(code)) || isAllowedSpecial)
            {
                return code;
            }
            return canClamp ? Narrow(Math.Sign(value) * Largest()) : throw PkException.Refused(value, $"finite as a float{Width}");
        }

        internal double Value(ulong code)
        {
            double sent = Widen(code);
            double value = IsSingle ? (float)sent : sent;
            return Allows(sent, value) ? value : throw PkException.Invalid("the float is not allowed here");
        }

        // Rounds to the nearest float16, with ties to even.
        private static ulong ToHalf(float value)
        {
            ulong bits = PkValues.Code(value);
            ulong sign = (bits >> 16) & 0x8000;
            double magnitude = Math.Abs(value);
            if (magnitude >= 65520)
            {
                return sign | 0x7c00; // an infinity
            }

            // exponent is one less than the field, since the leading bit of the significand adds the rest.
            int exponent = Math.Max((int)((bits >> 23) & 255) - 113, 0);
            ulong significand = (ulong)Math.Round(magnitude * Power(24 - exponent), MidpointRounding.ToEven);
            return sign | ((1024 * (ulong)exponent) + significand);
        }

        private static double FromHalf(ulong bits)
        {
            int exponent = (int)(bits >> 10) & 31;
            int fraction = (int)bits & 1023;
            double magnitude = exponent switch
            {
                31 => fraction > 0 ? double.NaN : double.PositiveInfinity,
                0 => fraction * Power(-24),
                _ => (fraction + 1024) * Power(exponent - 25),
            };
            ulong sign = (bits >> 15) << 63;
            return PkValues.Float64(PkValues.Code(magnitude) | sign);
        }

        // Returns 2 to a power, exactly.
        private static double Power(int exponent) => PkValues.Float64((ulong)(exponent + 1023) << 52);

        // Returns the largest finite float that can be both sent and held by Go.
        private double Largest()
        {
            if (Width == 16)
            {
                return 65504;
            }
            return Width == 32 || IsSingle ? float.MaxValue : double.MaxValue;
        }

        private bool Allows(double sent, double value)
        {
            if (!double.IsFinite(value))
            {
                bool hasOverflowed = double.IsFinite(sent);
                return !IsFinite && Range is null && !hasOverflowed;
            }
            if (Range is not (double min, double max))
            {
                return true;
            }
            return (value >= min && value <= max) || (value >= Round(min) && value <= Round(max));
        }

        // A NaN is built by hand, since CPUs disagree about its bits.
        private ulong Narrow(double value) => Width switch
        {
            16 => double.IsNaN(value) ? 0x7e00 : ToHalf((float)value),
            32 => double.IsNaN(value) ? 0x7fc00000 : PkValues.Code((float)value),
            _ => double.IsNaN(value) ? 0x7ff8UL << 48 : PkValues.Code(value),
        };

        private double Widen(ulong code) => Width switch
        {
            16 => FromHalf(code),
            32 => PkValues.Float32(code),
            _ => PkValues.Float64(code),
        };

        private double Round(double value) => Widen(Narrow(value));
    }

    // The steps of a quantised float. The order of its operations is part of the format, and
    // each product has a statement of its own, which keeps most compilers from fusing it.
    internal readonly struct PkGrid
    {
        private readonly double min, max, steps, scale;
        private readonly double nearZero; // a value that is no larger is an error of rounding, and decodes to 0
        private readonly double least, most; // min and max, as Go holds them
        private readonly bool wraps, clamps;

        internal PkGrid(double min, double max, double steps, bool isSingle, bool wraps = false, bool clamps = false)
        {
            this.min = min;
            this.max = max;
            this.steps = steps;
            this.wraps = wraps;
            this.clamps = clamps;
            scale = steps / (max - min);
            nearZero = 1e-6 * ((max - min) / steps);
            least = isSingle ? (float)min : min;
            most = isSingle ? (float)max : max;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal ulong Code(double value)
        {
            if (!(value >= min && value < max) || (wraps && Math.Abs(value) >= max - min))
            {
                return CodeAtEdge(value); // this is rare, and is kept apart so that the rest can be inlined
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

        private double End(double place)
        {
            if (place == 0)
            {
                return min;
            }
            return place == steps && !wraps ? max : throw PkException.Invalid("the code is past the range");
        }

        private ulong CodeAtEdge(double value)
        {
            double offset = wraps ? WrappedOffset(value) : ClampedOffset(value);
            double scaled = offset * scale;
            double code = Math.Max(Math.Floor(scaled + 0.5), 0);
            if (code < steps)
            {
                return (ulong)code;
            }
            return wraps ? 0 : (ulong)steps;
        }

        private double WrappedOffset(double value)
        {
            if (!double.IsFinite(value))
            {
                throw PkException.Refused(value, $"finite");
            }
            double turn = max - min;
            double offset = ((value % turn) - min) % turn;
            return offset < 0 ? offset + turn : offset;
        }

        private double ClampedOffset(double value)
        {
            if (value >= least && value <= most)
            {
                return value - min;
            }
            bool canClamp = clamps && !double.IsNaN(value);
            return canClamp ? Math.Clamp(value, least, most) - min : throw PkException.Refused(value, $"from {min} to {max}");
        }
    }

    // A rotation as the index of its largest component, and the codes of the other three.
    internal sealed class PkRotation
    {
        private readonly int bits;
        private readonly PkGrid grid;

        internal PkRotation(int bits)
        {
            const double RootOfHalf = 0.7071067811865476; // no component but the largest can be more
            this.bits = bits;
            grid = new PkGrid(-RootOfHalf, RootOfHalf, (1 << bits) - 2, isSingle: false, clamps: true);
        }

        internal ulong Code(double x, double y, double z, double w)
        {
            if (x == 0 && y == 0 && z == 0 && w == 0)
            {
                w = 1; // Go's zero value is sent as the identity
            }
            double xx = x * x, yy = y * y, zz = z * z, ww = w * w;
            double norm = Math.Sqrt(xx + yy + zz + ww);
            if (!(norm > 0 && double.IsFinite(norm)))
            {
                throw PkException.Refused((x, y, z, w), $"a rotation");
            }
            (x, y, z, w) = (x / norm, y / norm, z / norm, w / norm);
            double most = Math.Max(Math.Max(Math.Abs(x), Math.Abs(y)), Math.Max(Math.Abs(z), Math.Abs(w)));
            if (Math.Abs(x) == most)
            {
                return Pack(0, x, y, z, w);
            }
            if (Math.Abs(y) == most)
            {
                return Pack(1, y, x, z, w);
            }
            return Math.Abs(z) == most ? Pack(2, z, x, y, w) : Pack(3, w, x, y, z);
        }

        internal (double X, double Y, double Z, double W) Value(ulong code)
        {
            ulong mask = (1UL << bits) - 1;
            double a = grid.Value((code >> 2) & mask);
            double b = grid.Value((code >> (2 + bits)) & mask);
            double c = grid.Value(code >> (2 + (2 * bits)));
            double aa = a * a, bb = b * b, cc = c * c;
            double sum = aa + bb + cc;
            double largest = sum <= 1 ? Math.Sqrt(1 - sum) : throw PkException.Invalid("the components of the rotation are too large");
            return (code & 3) switch
            {
                0 => (largest, a, b, c),
                1 => (a, largest, b, c),
                2 => (a, b, largest, c),
                _ => (a, b, c, largest),
            };
        }

        // q and −q are the same rotation, so the largest component is made positive, and is not sent.
        private ulong Pack(ulong index, double largest, double a, double b, double c)
        {
            int sign = Math.Sign(largest);
            return index | (grid.Code(sign * a) << 2) | (grid.Code(sign * b) << (2 + bits)) | (grid.Code(sign * c) << (2 + (2 * bits)));
        }
    }
}

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace PkRuntime
{
    // Checks and conversions. A code is the bits that stand for a value.
    internal static class PkValues
    {
        internal static ArraySegment<byte> NoBytes => Array.Empty<byte>();

        internal static ulong Unzigzag(ulong code) => (code >> 1) ^ ((code & 1) == 0 ? 0 : ulong.MaxValue);

        internal static ulong Swap(ulong value, int width) => System.Buffers.Binary.BinaryPrimitives.ReverseEndianness(value) >> (64 - width);

        // Fit checks a value that is to be written, and InRange checks a value that has been read.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static long Fit(long value, long low, long high) => value >= low && value <= high ? value : throw Outside(PkErrorKind.Range, value, low, high);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static ulong Fit(ulong value, ulong low, ulong high) => value >= low && value <= high ? value : throw Outside(PkErrorKind.Range, value, low, high);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static long InRange(long value, long low, long high) => value >= low && value <= high ? value : throw Outside(PkErrorKind.Invalid, value, low, high);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static ulong InRange(ulong value, ulong low, ulong high) => value >= low && value <= high ? value : throw Outside(PkErrorKind.Invalid, value, low, high);

        internal static ulong FitLength(int length, ulong least, ulong most) =>
            (ulong)length >= least && (ulong)length <= most ? (ulong)length : throw PkException.Refused(length, $"a length from {least} to {most}");

        internal static long Clamp(long value, long low, long high) => Math.Clamp(value, low, high);

        internal static ulong Clamp(ulong value, ulong low, ulong high) => Math.Clamp(value, low, high);

        internal static ulong Code(long value, long bias = 0) => unchecked((ulong)(value - bias));

        internal static ulong Code(bool value) => value ? 1UL : 0;

        internal static ulong Code(float value) => unchecked((uint)BitConverter.SingleToInt32Bits(value));

        internal static ulong Code(double value) => unchecked((ulong)BitConverter.DoubleToInt64Bits(value));

        // Extends a code in two's complement to 64 bits.
        internal static ulong Extend(ulong code, int width) => unchecked((ulong)((long)(code << (64 - width)) >> (64 - width)));

        internal static long Signed(ulong code, long bias = 0) => unchecked((long)code + bias);

        internal static ulong Unsigned(ulong code, ulong bias) => unchecked(code + bias);

        // Returns the code of the step that is nearest to a distance from the lowest value. A tie goes up.
        internal static ulong NearestStep(ulong distance, ulong step, ulong lowCode)
        {
            ulong rest = distance % step;
            return unchecked(lowCode + (distance / step) + Code(rest >= step - rest));
        }

        // Returns how far the step of a code lies from that of code 0. The codes run from lowCode for so many steps.
        internal static ulong Distance(ulong code, ulong step, ulong lowCode, ulong steps) =>
            unchecked(code - lowCode) <= steps ? unchecked(code * step) : throw PkException.Invalid("this code is past the last step");

        internal static float Float32(ulong code) => BitConverter.Int32BitsToSingle(unchecked((int)code));

        internal static double Float64(ulong code) => BitConverter.Int64BitsToDouble(unchecked((long)code));

        internal static ulong Index<T>(T[] list, T value)
        {
            for (int i = 0; i < list.Length; i++)
            {
                if (EqualityComparer<T>.Default.Equals(list[i], value))
                {
                    return (ulong)i;
                }
            }
            throw PkException.Refused((object?)value ?? "null", $"one of {string.Join("|", list)}");
        }

        // Floats are told apart by their bits, since Equals takes -0 for 0.
        internal static ulong Index(double[] list, double value)
        {
            for (int i = 0; i < list.Length; i++)
            {
                if (Code(list[i]) == Code(value))
                {
                    return (ulong)i;
                }
            }
            throw PkException.Refused(value, $"one of {string.Join("|", list)}");
        }

        // Returns the listed value that clamp makes of value: the nearest, or the first of two.
        internal static double Nearest(double[] list, double value)
        {
            double low = list[0], high = list[0], best = list[0];
            foreach (double allowed in list)
            {
                if (Code(allowed) == Code(value) || double.IsNaN(value))
                {
                    return value;
                }
                low = Math.Min(low, allowed);
                high = Math.Max(high, allowed);
            }

            // An infinity is equally far from every value, so it is first brought inside the list's range.
            value = Math.Clamp(value, low, high);
            foreach (double allowed in list)
            {
                best = Math.Abs(allowed - value) < Math.Abs(best - value) ? allowed : best;
            }
            return best;
        }

        // A decimal holds the distance between any two integers exactly.
        internal static long Nearest(long[] list, long value)
        {
            long best = list[0];
            foreach (long allowed in list)
            {
                best = Math.Abs((decimal)allowed - value) < Math.Abs((decimal)best - value) ? allowed : best;
            }
            return best;
        }

        internal static ulong Nearest(ulong[] list, ulong value)
        {
            ulong best = list[0];
            foreach (ulong allowed in list)
            {
                best = Math.Abs((decimal)allowed - value) < Math.Abs((decimal)best - value) ? allowed : best;
            }
            return best;
        }

        internal static T Listed<T>(T[] list, ulong code) => list[InRange(code, 0, (ulong)list.Length - 1)];

        internal static T Among<T>(T[] list, T value) => Array.IndexOf(list, value) >= 0 ? value : throw PkException.Invalid("this is none of the values of oneof");

        internal static T Expect<T>(bool isRight, T value) => isRight ? value : throw PkException.Invalid("this is not the constant that belongs here");

        // Returns the length that two factors give. If either is negative or too large, so that
        // no value can have the length, it returns the greatest ulong.
        internal static ulong Product(ulong first, ulong second = 1)
        {
            bool isNegative = (first | second) >> 63 != 0;
            bool isTooLarge = first != 0 && second != 0 && (first | second) >> 32 != 0;
            return isNegative || isTooLarge ? ulong.MaxValue : first * second;
        }

        // Returns the length that a product gives with a count's constants, or the greatest ulong if no value can have it.
        internal static ulong Scaled(ulong product, int times, int plus)
        {
            long length = product >> 32 != 0 ? -1 : ((long)product * times) + plus;
            return length < 0 ? ulong.MaxValue : (ulong)length;
        }

        // Refuses an element that took too few bits for the input to bound the count.
        internal static void Advanced(long before, long after, int leastBits)
        {
            if (after - before < leastBits)
            {
                throw new PkException(PkErrorKind.Type, "a translated element took too few bits");
            }
        }

        // Returns the bytes that text takes in UTF-8.
        internal static int Size(string text) => System.Text.Encoding.UTF8.GetByteCount(text ?? throw PkException.Refused("null", $"a string"));

        // Returns the index of the first zero byte, or -1.
        internal static int FirstZero(ArraySegment<byte> bytes)
        {
            int inArray = bytes.Array is null ? -1 : Array.IndexOf(bytes.Array, (byte)0, bytes.Offset, bytes.Count);
            return inArray < 0 ? -1 : inArray - bytes.Offset;
        }

        internal static int Compare(ArraySegment<byte> a, ArraySegment<byte> b)
        {
            for (int i = 0; i < a.Count && i < b.Count; i++)
            {
                if (a[i] != b[i])
                {
                    return a[i] - b[i];
                }
            }
            return a.Count - b.Count;
        }

        // Returns a copy of bytes, in the array of old if that has room and does not hold the bytes too.
        internal static ArraySegment<byte> Copy(ArraySegment<byte> bytes, ArraySegment<byte> old)
        {
            bool hasRoom = old.Offset == 0 && old.Array?.Length >= bytes.Count;
            bool isShared = old.Array == bytes.Array && old.Array?.Length > 0;
            byte[] array = hasRoom && !isShared ? old.Array! : new byte[Math.Max(bytes.Count, 2 * old.Count)];
            Buffer.BlockCopy(bytes.Array ?? array, bytes.Offset, array, 0, bytes.Count);
            return new ArraySegment<byte>(array, 0, bytes.Count);
        }

        internal static T[] Filled<T>(int length, Func<T> make)
        {
            var array = new T[length];
            for (int i = 0; i < length; i++)
            {
                array[i] = make();
            }
            return array;
        }

        internal static bool All<T>(T[] array, Predicate<T> test) => Array.TrueForAll(array, test);

        private static PkException Outside<T>(PkErrorKind kind, T value, T low, T high) =>
            new PkException(kind, FormattableString.Invariant($"{value} is not from {low} to {high}"));
    }
}

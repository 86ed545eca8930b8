using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace PkRuntime
{
    internal enum PkForm
    {
        None,
        Bits,
        Bytes,
        BigEndian,
        Uvarint,
        Varint,
        Half,
    }

    /// <summary>Takes a message apart. Each method undoes the method of PkWriter that has the same name.</summary>
    public sealed partial class PkReader : PkCursor
    {
        private byte[] data = Array.Empty<byte>();
        private int start, position, end;
        private ulong held; // the unread bits of the open flag byte
        private int free; // how many of them there are
        private long promised; // the bits that all the counts so far need
        private long memory; // the bytes that the value may still take
        private string? lossy; // while a key is read, the bytes of each of its strings that holds U+FFFD

        internal PkReader()
        {
        }

        /// <summary>The whole bytes that are left.</summary>
        public int Remaining => end - position;

        // Gets all that a translator reads, while a delta is applied.
        internal PkTree? Log { get; set; }

        internal long BitPosition => (8L * position) - free;

        internal ArraySegment<byte> Rest => new ArraySegment<byte>(data, position, Remaining);

        /// <summary>Drops the rest of the open flag byte, which must be zeros.</summary>
        public void Align()
        {
            if (held != 0)
            {
                throw PkException.Invalid("unused flag bits are not zero");
            }
            free = 0;
            Log?.NoteAlign();
        }

        internal PkReader Reset(ArraySegment<byte> input)
        {
            data = input.Array ?? Array.Empty<byte>();
            start = input.Offset;
            position = start;
            end = start + input.Count;
            held = 0;
            free = 0;
            promised = 0;
            memory = (1 << 24) + (1024L * input.Count);
            lossy = null;
            Log = null;
            Restart();
            return this;
        }

        // Checks that the whole of the input has been read.
        internal void Finish()
        {
            Align();
            if (Remaining > 0)
            {
                throw PkException.Invalid("bytes are left over after the message");
            }
        }

        // r.Aligned().Aligned(read) closes the flag byte before and after a read, in one expression.
        internal T Aligned<T>(T value)
        {
            Align();
            return value;
        }

        internal PkReader Aligned() => Aligned(this);

        // Gives up the rest of the open flag byte.
        internal (ulong Held, int Free) TakeFlags()
        {
            var flags = (held, free);
            held = 0;
            free = 0;
            return flags;
        }

        // Reads 0 to 56 bits.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal ulong Bits(int width)
        {
            ulong value = held;
            int have = free;
            if (have < width)
            {
                int size = (width - have + 7) & ~7;
                value |= Bytes(size) << have;
                have += size;
            }
            held = value >> width;
            free = have - width;
            return value & ((1UL << width) - 1);
        }

        internal bool Bit() => Bits(1) != 0;

        internal ulong Wide(int width) => width > 32 ? Bits(32) | (Bits(width - 32) << 32) : Bits(width);

        // Reads 8 to 64 bits, in whole bytes.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal ulong Bytes(int width)
        {
            int at = position;
            if (end - at < 8)
            {
                return LastBytes(width);
            }

            // One load of 8 bytes is quicker than a loop over fewer.
            position = at + (width >> 3);
            return System.Buffers.Binary.BinaryPrimitives.ReadUInt64LittleEndian(new ReadOnlySpan<byte>(data, at, 8)) & (ulong.MaxValue >> (64 - width));
        }

        internal ulong BigEndian(int width) => PkValues.Swap(Bytes(width), width);

        internal ulong Uvarint()
        {
            ulong value = 0, group = 128;
            for (int shift = 0; group >= 128; shift += 7)
            {
                group = Next();
                bool isPadded = shift > 0 && group == 0;
                bool isPast64Bits = shift > 56 && group > 1;
                if (isPadded || isPast64Bits)
                {
                    throw PkException.Invalid("a varint is too long, or not in its shortest form");
                }
                value |= (group & 127) << shift;
            }
            return value;
        }

        internal ulong Varint() => PkValues.Unzigzag(Uvarint());

        internal ulong Half()
        {
            bool hasLowByte = Bit();
            return hasLowByte ? BigEndian(16) : Bytes(8) << 8;
        }

        internal ulong Code(PkForm form, int width) => form switch
        {
            PkForm.Bytes => Bytes(width),
            PkForm.BigEndian => BigEndian(width),
            PkForm.Uvarint => Uvarint(),
            PkForm.Varint => Varint(),
            PkForm.Half => Half(),
            _ => Wide(width),
        };

        // Returns the next size bytes, which are still part of the input.
        internal ArraySegment<byte> Take(ulong size)
        {
            if (size > (ulong)Remaining)
            {
                throw PkException.Truncated();
            }
            int at = position;
            position += (int)size;
            return new ArraySegment<byte>(data, at, (int)size);
        }

        internal ArraySegment<byte> Terminated(ulong most)
        {
            int zero = Array.IndexOf(data, (byte)0, position, Remaining);
            if (zero < 0)
            {
                throw PkException.Truncated();
            }
            var text = Take(PkValues.InRange((ulong)(zero - position), 0, most));
            position++; // past the zero
            return text;
        }

        internal ArraySegment<byte> Padded(ulong size)
        {
            var text = Take(size);
            int zero = PkValues.FirstZero(text);
            return zero < 0 ? text : text.Slice(0, zero);
        }

        internal ArraySegment<byte> Constant(byte[] wanted)
        {
            var found = Take((ulong)wanted.Length);
            return PkValues.Expect(PkValues.Compare(found, wanted) == 0, found);
        }

        // What is not valid UTF-8 becomes U+FFFD.
        internal string Text(ArraySegment<byte> bytes, string old)
        {
            string text = PkStrings.Decode(data, bytes.Offset, bytes.Count, old);
            if (lossy != null && text.Contains('\ufffd'))
            {
                lossy += Convert.ToBase64String(data, bytes.Offset, bytes.Count) + " ";
            }
            return text;
        }

        // Checks that the input can hold count elements, and charges for their memory.
        internal int Count(ulong count, long leastBits, int weight)
        {
            long bitsLeft = (8L * Remaining) + free;
            bool fits = count <= (ulong)(bitsLeft / Math.Max(leastBits, 1));
            if (fits)
            {
                promised += (long)count * leastBits; // only now can this not overflow
            }
            if (!fits || promised > 8L * (end - start))
            {
                throw new PkException(PkErrorKind.Truncated, "a count needs more input than is left");
            }
            Charge(Math.Min((long)count, int.MaxValue) * weight);
            return (int)PkValues.InRange(count, 0, int.MaxValue);
        }

        internal void Charge(long bytes)
        {
            memory -= bytes;
            if (memory < 0)
            {
                throw new PkException(PkErrorKind.Limit, "the message needs too much memory");
            }
        }

        // Shortens a list to count elements at most. It retires the rest, if they have a kind.
        internal List<T> Cut<T>(List<T> list, int count, PkKind<T>? kind)
        {
            for (int i = list.Count - 1; i >= count; i--)
            {
                if (kind != null)
                {
                    Retire(kind, list[i]);
                }
                list.RemoveAt(i);
            }
            return list;
        }

        // Retires every entry of a map. They come back from Reuse in the order that they had.
        internal Dictionary<TKey, TValue> Emptied<TKey, TValue>(Dictionary<TKey, TValue> map, PkKind<KeyValuePair<TKey, TValue>> kind)
            where TKey : notnull
        {
            if (map.Count > 0)
            {
                Spares ??= new PkSpares();
                var spares = Spares.Of(kind);
                foreach (var entry in map)
                {
                    spares.Add(entry);
                }
                spares.Reverse(spares.Count - map.Count, map.Count);
                map.Clear();
            }
            return map;
        }

        internal void BeginKey() => lossy = "";

        // Two keys that are not UTF-8 may decode alike, so such keys are told apart by their bytes.
        internal void EndKey<TKey, TValue>(Dictionary<TKey, TValue> map, TKey key, ref HashSet<(TKey, string)>? seen)
            where TKey : notnull
        {
            bool isRepeated;
            if (string.IsNullOrEmpty(lossy))
            {
                isRepeated = map.ContainsKey(key);
            }
            else
            {
                seen ??= new HashSet<(TKey, string)>();
                isRepeated = !seen.Add((key, lossy));
            }
            if (isRepeated)
            {
                throw PkException.Invalid("the key is repeated");
            }
            lossy = null;
        }

        private ulong LastBytes(int width)
        {
            ulong value = 0;
            for (int shift = 0; shift < width; shift += 8)
            {
                value |= (ulong)Next() << shift;
            }
            return value;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private byte Next() => position < end ? data[position++] : throw PkException.Truncated();
    }
}

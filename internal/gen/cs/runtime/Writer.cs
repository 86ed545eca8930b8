using System;
using System.Runtime.CompilerServices;
using System.Text;

namespace PkRuntime
{
    /// <summary>Builds messages in a buffer that it keeps.</summary>
    public sealed partial class PkWriter : PkCursor
    {
        private byte[] data = Array.Empty<byte>();
        private int position;
        private int flag; // where the open flag byte is
        private int free; // the bits that are left in that byte

        /// <summary>How many bytes have been written.</summary>
        public int Length => position;

        /// <summary>What has been written. It is valid until the next write.</summary>
        public ArraySegment<byte> Written => Slice(0, position);

        internal long BitPosition => (8L * position) - free;

        /// <summary>Empties the writer.</summary>
        public void Reset() => Truncate(0);

        /// <summary>Closes the open flag byte, so that the next bit starts another.</summary>
        public void Align() => free = 0;

        /// <summary>Writes value, and no length.</summary>
        public void WriteRawBytes(ArraySegment<byte> value)
        {
            int at = Take(value.Count);
            Buffer.BlockCopy(value.Array ?? data, value.Offset, data, at, value.Count);
        }

        internal ArraySegment<byte> Slice(int from, int to) => new ArraySegment<byte>(data, from, to - from);

        // Keeps the first length bytes, and is then ready for a new message.
        internal PkWriter Truncate(int length)
        {
            position = length;
            free = 0;
            Restart();
            return this;
        }

        // Writes 0 to 56 bits. value must have no higher bit.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal void Bits(ulong value, int width)
        {
            int room = free;
            if (room > 0)
            {
                data[flag] |= (byte)((value << (8 - room)) & 255);
            }
            if (room < width)
            {
                int size = (width - room + 7) >> 3;
                Put(value >> room, size);
                flag = position - 1;
                room += 8 * size;
            }
            free = room - width;
        }

        internal void Bit(bool value) => Bits(value ? 1UL : 0, 1);

        internal void Wide(ulong value, int width)
        {
            Bits(value & uint.MaxValue, Math.Min(width, 32));
            Bits(value >> 32, Math.Max(width - 32, 0));
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal void Bytes(ulong value, int width) => Put(value, width >> 3);

        internal void BigEndian(ulong value, int width) => Bytes(PkValues.Swap(value, width), width);

        internal void Uvarint(ulong value)
        {
            for (; value >= 128; value >>= 7)
            {
                Put(value | 128, 1);
            }
            Put(value, 1);
        }

        internal void Varint(ulong value) => Uvarint((value << 1) ^ (value >> 63 == 0 ? 0 : ulong.MaxValue));

        internal void Half(ulong value)
        {
            bool hasLowByte = (value & 255) != 0;
            Bit(hasLowByte);
            Put(PkValues.Swap(value, 16), hasLowByte ? 2 : 1);
        }

        internal void Code(PkForm form, int width, ulong code)
        {
            switch (form)
            {
                case PkForm.Bytes: Bytes(code, width); break;
                case PkForm.BigEndian: BigEndian(code, width); break;
                case PkForm.Uvarint: Uvarint(code); break;
                case PkForm.Varint: Varint(code); break;
                case PkForm.Half: Half(code); break;
                default: Wide(code, width); break;
            }
        }

        internal void Zeros(int count)
        {
            int at = Take(count);
            Array.Clear(data, at, count);
        }

        // Writes text, whose UTF-8 has size bytes.
        internal void Text(string text, int size)
        {
            int at = Take(size);
            Encoding.UTF8.GetBytes(text, 0, text.Length, data, at);
        }

        // Refuses a zero in the last size bytes, and then writes zeros after them.
        internal void EndWithZeros(int size, int zeros)
        {
            if (PkValues.FirstZero(Slice(position - size, position)) >= 0)
            {
                throw new PkException(PkErrorKind.Range, "a zero byte would end the string");
            }
            Zeros(zeros);
        }

        // Makes room for size bytes, and returns where they start.
        internal int Take(int size)
        {
            if (size > data.Length - position)
            {
                Grow(size);
            }
            position += size;
            return position - size;
        }

        // Writes the low size bytes of value. One store of 8 bytes is quicker than a loop over fewer.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private void Put(ulong value, int size)
        {
            if (data.Length - position < 8)
            {
                Grow(8);
            }
            System.Buffers.Binary.BinaryPrimitives.WriteUInt64LittleEndian(new Span<byte>(data, position, 8), value);
            position += size;
        }

        private void Grow(int size) => Array.Resize(ref data, checked(position + Math.Max(position, size) + 24));
    }
}

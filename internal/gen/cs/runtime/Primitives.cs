using System;

namespace PkRuntime
{
    // These are the methods of Go's Writer and Reader, for translators.
    public sealed partial class PkWriter
    {
        /// <summary>Writes one flag bit.</summary>
        public void WriteBool(bool value) => Bit(value);

        /// <summary>Writes 0 to 64 flag bits.</summary>
        public void WriteBits(ulong value, int count)
        {
            PkValues.Fit(count, 0, 64);
            ulong most = count < 64 ? (1UL << count) - 1 : ulong.MaxValue;
            Wide(PkValues.Fit(value, 0, most), count);
        }

        /// <summary>Writes one byte.</summary>
        public void WriteUint8(byte value) => Bytes(value, 8);

        /// <summary>Writes one byte.</summary>
        public void WriteInt8(sbyte value) => Bytes(PkValues.Code(value), 8);

        /// <summary>Writes 2 bytes, little-endian.</summary>
        public void WriteUint16(ushort value) => Bytes(value, 16);

        /// <summary>Writes 2 bytes, little-endian.</summary>
        public void WriteInt16(short value) => Bytes(PkValues.Code(value), 16);

        /// <summary>Writes 4 bytes, little-endian.</summary>
        public void WriteUint32(uint value) => Bytes(value, 32);

        /// <summary>Writes 4 bytes, little-endian.</summary>
        public void WriteInt32(int value) => Bytes(PkValues.Code(value), 32);

        /// <summary>Writes 8 bytes, little-endian.</summary>
        public void WriteUint64(ulong value) => Bytes(value, 64);

        /// <summary>Writes 8 bytes, little-endian.</summary>
        public void WriteInt64(long value) => Bytes(PkValues.Code(value), 64);

        /// <summary>Writes 4 bytes, little-endian.</summary>
        public void WriteFloat32(float value) => Bytes(PkValues.Code(value), 32);

        /// <summary>Writes 8 bytes, little-endian.</summary>
        public void WriteFloat64(double value) => Bytes(PkValues.Code(value), 64);

        /// <summary>Writes 2 bytes, big-endian.</summary>
        public void WriteUint16BE(ushort value) => BigEndian(value, 16);

        /// <summary>Writes 2 bytes, big-endian.</summary>
        public void WriteInt16BE(short value) => BigEndian(PkValues.Code(value), 16);

        /// <summary>Writes 4 bytes, big-endian.</summary>
        public void WriteUint32BE(uint value) => BigEndian(value, 32);

        /// <summary>Writes 4 bytes, big-endian.</summary>
        public void WriteInt32BE(int value) => BigEndian(PkValues.Code(value), 32);

        /// <summary>Writes 8 bytes, big-endian.</summary>
        public void WriteUint64BE(ulong value) => BigEndian(value, 64);

        /// <summary>Writes 8 bytes, big-endian.</summary>
        public void WriteInt64BE(long value) => BigEndian(PkValues.Code(value), 64);

        /// <summary>Writes 4 bytes, big-endian.</summary>
        public void WriteFloat32BE(float value) => BigEndian(PkValues.Code(value), 32);

        /// <summary>Writes 8 bytes, big-endian.</summary>
        public void WriteFloat64BE(double value) => BigEndian(PkValues.Code(value), 64);

        /// <summary>Writes a uvarint.</summary>
        public void WriteVariableUint64(ulong value) => Uvarint(value);

        /// <summary>Writes a varint.</summary>
        public void WriteVariableInt64(long value) => Varint(PkValues.Code(value));

        /// <summary>Writes a float16.</summary>
        public void WriteFloat16(float value) => Bytes(PkFloatTag.Half.Code(value), 16);

        /// <summary>Writes a varfloat16.</summary>
        public void WriteVariableFloat16(float value) => Half(PkFloatTag.Half.Code(value));

        /// <summary>Writes a norm8.</summary>
        public void WriteNormalizedFloat8(float value) => WriteRangedFloat(value, 0, 1, 8);

        /// <summary>Writes a float as min, max and bits=8 do.</summary>
        public void WriteRangeLimitedFloat8(float value, double min, double max) => WriteRangedFloat(value, min, max, 8);

        /// <summary>Writes a float as min, max and bits do.</summary>
        public void WriteRangedFloat(float value, double min, double max, int bits) => Wide(PkRanges.Grid(min, max, bits).Code(value), bits);

        /// <summary>Writes an integer as min and max do.</summary>
        public void WriteRangedInt(long value, long min, long max) => Wide(PkValues.Code(PkValues.Fit(value, min, max), min), PkRanges.Width(min, max));

        /// <summary>Writes a quat32.</summary>
        public void WriteRotationQuaternion32(PkQuaternion value) => Wide(PkRanges.Quat32.Code(value.X, value.Y, value.Z, value.W), 32);

        /// <summary>Writes a quat64.</summary>
        public void WriteRotationQuaternion64(PkQuaternion value) => Wide(PkRanges.Quat64.Code(value.X, value.Y, value.Z, value.W), 62);

        /// <summary>Writes a string after its length, a uvarint.</summary>
        public void WriteString(string value) => Prefixed(value, PkForm.Uvarint, 64, int.MaxValue);

        /// <summary>Writes a string as len=uint8 does.</summary>
        public void WriteString8(string value) => Prefixed(value, PkForm.Bytes, 8, byte.MaxValue);

        /// <summary>Writes a string as len=uint16 does.</summary>
        public void WriteString16(string value) => Prefixed(value, PkForm.Bytes, 16, ushort.MaxValue);

        /// <summary>Writes the number of elements that follow, each of a bit at least.</summary>
        public void WriteCount(int value) => Uvarint((ulong)PkValues.Fit(value, 0, int.MaxValue));

        /// <summary>Writes a string, and then a zero byte.</summary>
        public void WriteCString(string value)
        {
            Text(value, PkValues.Size(value));
            EndWithZeros(PkValues.Size(value), 1);
        }

        /// <summary>Writes bytes after their length, a uvarint.</summary>
        public void WriteBytes(ArraySegment<byte> value)
        {
            WriteCount(value.Count);
            WriteRawBytes(value);
        }

        internal void Prefixed(string text, PkForm form, int width, ulong most)
        {
            int size = PkValues.Size(text);
            Code(form, width, PkValues.FitLength(size, 0, most));
            Text(text, size);
        }
    }

    public sealed partial class PkReader
    {
        /// <summary>Reads one flag bit.</summary>
        public bool ReadBool() => ReadBits(1) != 0;

        /// <summary>Reads 0 to 64 flag bits.</summary>
        public ulong ReadBits(int count) => Logged(PkForm.Bits, (int)PkValues.Fit(count, 0, 64));

        /// <summary>Reads one byte.</summary>
        public byte ReadUint8() => unchecked((byte)Logged(PkForm.Bytes, 8));

        /// <summary>Reads one byte.</summary>
        public sbyte ReadInt8() => unchecked((sbyte)Logged(PkForm.Bytes, 8));

        /// <summary>Reads 2 bytes, little-endian.</summary>
        public ushort ReadUint16() => unchecked((ushort)Logged(PkForm.Bytes, 16));

        /// <summary>Reads 2 bytes, little-endian.</summary>
        public short ReadInt16() => unchecked((short)Logged(PkForm.Bytes, 16));

        /// <summary>Reads 4 bytes, little-endian.</summary>
        public uint ReadUint32() => unchecked((uint)Logged(PkForm.Bytes, 32));

        /// <summary>Reads 4 bytes, little-endian.</summary>
        public int ReadInt32() => unchecked((int)Logged(PkForm.Bytes, 32));

        /// <summary>Reads 8 bytes, little-endian.</summary>
        public ulong ReadUint64() => Logged(PkForm.Bytes, 64);

        /// <summary>Reads 8 bytes, little-endian.</summary>
        public long ReadInt64() => unchecked((long)Logged(PkForm.Bytes, 64));

        /// <summary>Reads 4 bytes, little-endian.</summary>
        public float ReadFloat32() => PkValues.Float32(Logged(PkForm.Bytes, 32));

        /// <summary>Reads 8 bytes, little-endian.</summary>
        public double ReadFloat64() => PkValues.Float64(Logged(PkForm.Bytes, 64));

        /// <summary>Reads 2 bytes, big-endian.</summary>
        public ushort ReadUint16BE() => unchecked((ushort)Logged(PkForm.BigEndian, 16));

        /// <summary>Reads 2 bytes, big-endian.</summary>
        public short ReadInt16BE() => unchecked((short)Logged(PkForm.BigEndian, 16));

        /// <summary>Reads 4 bytes, big-endian.</summary>
        public uint ReadUint32BE() => unchecked((uint)Logged(PkForm.BigEndian, 32));

        /// <summary>Reads 4 bytes, big-endian.</summary>
        public int ReadInt32BE() => unchecked((int)Logged(PkForm.BigEndian, 32));

        /// <summary>Reads 8 bytes, big-endian.</summary>
        public ulong ReadUint64BE() => Logged(PkForm.BigEndian, 64);

        /// <summary>Reads 8 bytes, big-endian.</summary>
        public long ReadInt64BE() => unchecked((long)Logged(PkForm.BigEndian, 64));

        /// <summary>Reads 4 bytes, big-endian.</summary>
        public float ReadFloat32BE() => PkValues.Float32(Logged(PkForm.BigEndian, 32));

        /// <summary>Reads 8 bytes, big-endian.</summary>
        public double ReadFloat64BE() => PkValues.Float64(Logged(PkForm.BigEndian, 64));

        /// <summary>Reads a uvarint.</summary>
        public ulong ReadVariableUint64() => Logged(PkForm.Uvarint, 64);

        /// <summary>Reads a varint.</summary>
        public long ReadVariableInt64() => PkValues.Signed(Logged(PkForm.Varint, 64));

        /// <summary>Reads a float16.</summary>
        public float ReadFloat16() => (float)PkFloatTag.Half.Value(ReadUint16());

        /// <summary>Reads a varfloat16.</summary>
        public float ReadVariableFloat16() => (float)PkFloatTag.Half.Value(Logged(PkForm.Half, 16));

        /// <summary>Reads a norm8.</summary>
        public float ReadNormalizedFloat8() => ReadRangedFloat(0, 1, 8);

        /// <summary>Reads a float as min, max and bits=8 do.</summary>
        public float ReadRangeLimitedFloat8(double min, double max) => ReadRangedFloat(min, max, 8);

        /// <summary>Reads a float as min, max and bits do.</summary>
        public float ReadRangedFloat(double min, double max, int bits) => (float)PkRanges.Grid(min, max, bits).Value(ReadBits(bits));

        /// <summary>Reads an integer as min and max do.</summary>
        public long ReadRangedInt(long min, long max) => PkValues.InRange(PkValues.Signed(ReadBits(PkRanges.Width(min, max)), min), min, max);

        /// <summary>Reads a quat32.</summary>
        public PkQuaternion ReadRotationQuaternion32() => PkRanges.Quaternion(PkRanges.Quat32.Value(ReadBits(32)));

        /// <summary>Reads a quat64.</summary>
        public PkQuaternion ReadRotationQuaternion64() => PkRanges.Quaternion(PkRanges.Quat64.Value(ReadBits(62)));

        /// <summary>Reads a string after its length, a uvarint.</summary>
        public string ReadString() => Text(Logged(Take(ReadVariableUint64())), "");

        /// <summary>Reads a string as len=uint8 does.</summary>
        public string ReadString8() => Text(Logged(Take(ReadUint8())), "");

        /// <summary>Reads a string as len=uint16 does.</summary>
        public string ReadString16() => Text(Logged(Take(ReadUint16())), "");

        /// <summary>Reads the number of elements that follow, each of a bit at least.</summary>
        public int ReadCount() => Count(ReadVariableUint64(), 1, 8);

        /// <summary>Reads a string up to a zero byte.</summary>
        public string ReadCString()
        {
            string text = Text(Logged(Terminated(int.MaxValue)), "");
            Log?.NoteCode(PkForm.Bytes, 8, 0);
            return text;
        }

        /// <summary>Reads bytes after their length. They are part of the input, so copy what you keep.</summary>
        public ArraySegment<byte> ReadBytes() => Logged(Take(ReadVariableUint64()));

        /// <summary>Reads count bytes. They are part of the input, so copy what you keep.</summary>
        public ArraySegment<byte> ReadRawBytes(int count) => Logged(Take(PkValues.Code(count)));

        // While a delta is applied, each read is noted so that it can be written again.
        private ulong Logged(PkForm form, int width)
        {
            ulong code = Code(form, width);
            Log?.NoteCode(form, width, code);
            return code;
        }

        private ArraySegment<byte> Logged(ArraySegment<byte> bytes)
        {
            Log?.NoteText(bytes);
            return bytes;
        }
    }

    // The ranges that a translator gives at run time.
    internal static class PkRanges
    {
        internal static readonly PkRotation Quat32 = new PkRotation(10), Quat64 = new PkRotation(20);

        internal static PkGrid Grid(double min, double max, int bits)
        {
            long codes = 1L << (int)PkValues.Fit(bits, 2, 32);
            bool isSymmetric = min == -max; // one code is then left unused, so that 0 has a code
            return new PkGrid(min, max, isSymmetric ? codes - 2 : codes - 1, isSingle: true);
        }

        internal static PkQuaternion Quaternion((double X, double Y, double Z, double W) q) => new PkQuaternion((float)q.X, (float)q.Y, (float)q.Z, (float)q.W);

        // Returns the bits that an integer from min to max needs.
        internal static int Width(long min, long max)
        {
            int width = 0;
            for (ulong span = PkValues.Code(max, min); span > 0; span >>= 1)
            {
                width++;
            }
            return width;
        }
    }
}

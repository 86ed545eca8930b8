using System.Collections.Generic;

namespace Corpus
{
    // A translated type may be a struct or a class.
    public struct Rough
    {
        public byte Level { get; set; }
    }

    public sealed class RoughList
    {
        public List<byte> Levels { get; set; } = new List<byte>();
    }

    public sealed class Medley
    {
        public byte N { get; set; }

        public float F { get; set; }

        public string Text { get; set; } = "";

        public List<double> Seen { get; set; } = new List<double>();
    }

    internal static partial class Translators
    {
        private static readonly byte[] One = new byte[1];

        internal static partial void WriteMedley(PkWriter writer, Medley value)
        {
            writer.WriteUint8(One[0] = value.N);
            writer.WriteFloat32(value.F);
            writer.WriteString(value.Text);
            writer.WriteBool(value.N > 9);
            writer.WriteUint8(value.N);
            writer.WriteInt8((sbyte)-(value.N / 2));
            writer.WriteUint16(value.N);
            writer.WriteInt16((short)-(value.N / 2));
            writer.WriteUint32(value.N);
            writer.WriteInt32((int)-(value.N / 2));
            writer.WriteUint64(value.N);
            writer.WriteInt64((long)-(value.N / 2));
            writer.WriteUint16BE(value.N);
            writer.WriteInt16BE((short)-(value.N / 2));
            writer.WriteUint32BE(value.N);
            writer.WriteInt32BE((int)-(value.N / 2));
            writer.WriteUint64BE(value.N);
            writer.WriteInt64BE((long)-(value.N / 2));
            writer.WriteBits(value.N, 41);
            writer.WriteVariableUint64(value.N);
            writer.WriteVariableInt64(-value.N);
            writer.WriteRangedInt(value.N, -3, 300);
            writer.WriteFloat32(value.F);
            writer.WriteFloat32BE(value.F);
            writer.WriteFloat16(value.F);
            writer.WriteVariableFloat16(value.F);
            writer.WriteNormalizedFloat8(value.F);
            writer.WriteFloat64(value.F);
            writer.WriteFloat64BE(value.F);
            writer.WriteRangeLimitedFloat8(value.F, -2, 2);
            writer.WriteRangedFloat(value.F, -1, 3, 19);
            writer.Align();
            writer.WriteRotationQuaternion32(new PkQuaternion(value.F, 0, 0, 1));
            writer.WriteRotationQuaternion64(new PkQuaternion(value.F, 0, 0, 1));
            writer.WriteString8(value.Text);
            writer.WriteString16(value.Text);
            writer.WriteCString(value.Text);
            writer.WriteBytes(One);
            writer.WriteRawBytes(One);
        }

        internal static partial Medley ReadMedley(PkReader reader, Medley old)
        {
            (old.N, old.F, _, _) = (reader.ReadUint8(), reader.ReadFloat32(), reader.ReadString(), reader.ReadBool());
            old.Seen.Clear();
            old.Seen.Add(reader.ReadUint8());
            old.Seen.Add(reader.ReadInt8());
            old.Seen.Add(reader.ReadUint16());
            old.Seen.Add(reader.ReadInt16());
            old.Seen.Add(reader.ReadUint32());
            old.Seen.Add(reader.ReadInt32());
            old.Seen.Add(reader.ReadUint64());
            old.Seen.Add(reader.ReadInt64());
            old.Seen.Add(reader.ReadUint16BE());
            old.Seen.Add(reader.ReadInt16BE());
            old.Seen.Add(reader.ReadUint32BE());
            old.Seen.Add(reader.ReadInt32BE());
            old.Seen.Add(reader.ReadUint64BE());
            old.Seen.Add(reader.ReadInt64BE());
            old.Seen.Add(reader.ReadBits(41));
            old.Seen.Add(reader.ReadVariableUint64());
            old.Seen.Add(reader.ReadVariableInt64());
            old.Seen.Add(reader.ReadRangedInt(-3, 300));
            old.Seen.Add(reader.ReadFloat32());
            old.Seen.Add(reader.ReadFloat32BE());
            old.Seen.Add(reader.ReadFloat16());
            old.Seen.Add(reader.ReadVariableFloat16());
            old.Seen.Add(reader.ReadNormalizedFloat8());
            old.Seen.Add(reader.ReadFloat64());
            old.Seen.Add(reader.ReadFloat64BE());
            old.Seen.Add(reader.ReadRangeLimitedFloat8(-2, 2));
            old.Seen.Add(reader.ReadRangedFloat(-1, 3, 19));
            reader.Align();
            old.Seen.Add(reader.ReadRotationQuaternion32().X);
            old.Seen.Add(reader.ReadRotationQuaternion64().W);
            (_, _, old.Text) = (reader.ReadString8(), reader.ReadString16(), reader.ReadCString());
            old.Seen.Add(reader.ReadBytes().Count);
            old.Seen.Add(reader.ReadRawBytes(1).Count);
            return old;
        }

        internal static partial void WriteRough(PkWriter writer, Rough value) => writer.WriteBits((ulong)value.Level / 2, 7);

        internal static partial Rough ReadRough(PkReader reader, Rough old) => new Rough { Level = (byte)reader.ReadBits(7) };

        internal static partial bool IsZeroRough(Rough value) => value.Level == 0;

        internal static partial Rough ResetRough(Rough old) => default;

        internal static partial void WriteRoughList(PkWriter writer, RoughList value)
        {
            writer.WriteCount(value.Levels.Count);
            foreach (byte level in value.Levels)
            {
                writer.WriteBits((ulong)level / 2, 7);
            }
        }

        internal static partial RoughList ReadRoughList(PkReader reader, RoughList old)
        {
            old.Levels.Clear();
            for (int left = reader.ReadCount(); left > 0; left--)
            {
                old.Levels.Add((byte)reader.ReadBits(7));
            }
            return old;
        }

        internal static partial bool IsZeroRoughList(RoughList value) => value.Levels.Count == 0;

        internal static partial RoughList ResetRoughList(RoughList old)
        {
            old.Levels.Clear();
            return old;
        }
    }
}

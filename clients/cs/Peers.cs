using System;
using System.Buffers;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace Peers
{
    [JsonSourceGenerationOptions(IncludeFields = true)]
    [JsonSerializable(typeof(Snapshot))]
    internal sealed partial class Json : JsonSerializerContext
    {
    }

    // Times a snapshot in pk and in its peers. They take turns, and each one's best round counts.
    internal static class Program
    {
        private static void Main(string[] args)
        {
            byte[] message = File.ReadAllBytes(args[0]);
            Snapshot value = new Snapshot(), used = new Snapshot();
            value.Decode(message);
            var (writer, text) = (new PkWriter(), new ArrayBufferWriter<byte>());
            using var stream = new MemoryStream();
            using var output = new BinaryWriter(stream);
            using var input = new BinaryReader(stream);
            using var json = new Utf8JsonWriter(text);
            (string Name, Func<long> Encode, Func<Snapshot> Decode)[] codecs =
            {
                ("pk", () => { writer.Reset(); value.Write(writer); return writer.Length; }, () => { used.Decode(message); return used; }),
                ("BinaryWriter", () => Write(output, value), () => Read(input, used)),
                ("System.Text.Json", () => { text.ResetWrittenCount(); json.Reset(); JsonSerializer.Serialize(json, value, Json.Default.Snapshot); return text.WrittenCount; },
                    () => JsonSerializer.Deserialize(text.WrittenSpan, Json.Default.Snapshot)!),
            };
            var span = TimeSpan.FromMilliseconds(double.Parse(args[1], CultureInfo.InvariantCulture));
            var rounds = Enumerable.Range(0, 15).Select(_ => codecs.Select(c => (Encode: Time(c.Encode, span), Decode: Time(c.Decode, span))).ToArray()).ToArray();
            var best = codecs.Select((_, i) => (Encode: rounds.Min(r => r[i].Encode), Decode: rounds.Min(r => r[i].Decode))).ToArray();
            foreach (var (c, time) in codecs.Zip(best))
            {
                long size = c.Decode().Encode().SequenceEqual(message) ? c.Encode() : throw new InvalidOperationException(c.Name + " lost something");
                Console.WriteLine($"| {c.Name} | {size} | {time.Encode:F1} µs ({time.Encode / best[0].Encode:F1}×) | {time.Decode:F1} µs ({time.Decode / best[0].Decode:F1}×) |");
            }
        }

        private static double Time<T>(Func<T> job, TimeSpan span)
        {
            var (clock, calls) = (Stopwatch.StartNew(), 0);
            for (; calls % 20 > 0 || clock.Elapsed < span || calls == 0; calls++)
            {
                job();
            }
            return clock.Elapsed.TotalMicroseconds / calls;
        }

        private static long Write(BinaryWriter w, Snapshot s)
        {
            w.BaseStream.Position = 0;
            w.Write(s.Tick);
            w.Write((byte)s.Entities.Count);
            foreach (var e in s.Entities)
            {
                w.Write(e.Id);
                w.Write(e.At.X);
                w.Write(e.At.Y);
                w.Write(e.At.Z);
                w.Write(e.Yaw);
                w.Write(e.Health);
                w.Write(e.Weapon);
                w.Write(e.Alive);
                w.Write(e.Crouching);
                w.Write(e.Firing);
            }
            return w.BaseStream.Position;
        }

        private static Snapshot Read(BinaryReader r, Snapshot s)
        {
            r.BaseStream.Position = 0;
            s.Tick = r.ReadUInt32();
            for (int i = 0, count = r.ReadByte(); i < count; i++)
            {
                var e = s.Entities[i];
                (e.Id, e.At.X, e.At.Y, e.At.Z, e.Yaw) = (r.ReadUInt16(), r.ReadSingle(), r.ReadSingle(), r.ReadSingle(), r.ReadSingle());
                (e.Health, e.Weapon, e.Alive, e.Crouching, e.Firing) = (r.ReadByte(), r.ReadByte(), r.ReadBoolean(), r.ReadBoolean(), r.ReadBoolean());
            }
            return s;
        }
    }
}

using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // Runs of bytes, one after another in one buffer.
    internal sealed class PkBatch
    {
        private readonly List<int> ends = new List<int>();

        internal PkWriter Writer { get; } = new PkWriter();

        internal int Count => ends.Count;

        internal int Longest { get; private set; }

        internal ArraySegment<byte> this[int i] => Writer.Slice(i == 0 ? 0 : ends[i - 1], ends[i]);

        // Ends the run that has just been written.
        internal void End()
        {
            ends.Add(Writer.Length);
            Longest = Math.Max(Longest, this[Count - 1].Count);
        }

        internal void Add(ArraySegment<byte> bytes)
        {
            Writer.WriteRawBytes(bytes);
            End();
        }

        internal void MoveTo(PkBatch other)
        {
            for (int i = 0; i < Count; i++)
            {
                other.Add(this[i]);
            }
            Clear();
        }

        // Returns as many runs as fit room, or one that is longer, and moves next past them.
        internal ArraySegment<byte> Packet(ref int next, int room)
        {
            int start = this[next++].Offset;
            while (next < Count && ends[next] - start <= room)
            {
                next++;
            }
            return Writer.Slice(start, ends[next - 1]);
        }

        internal void Clear()
        {
            Writer.Reset();
            ends.Clear();
            Longest = 0;
        }
    }

    // A pipe on one connection.
    internal abstract class PkPort
    {
        protected PkPort(string name, byte code, ulong fingerprint, bool isUnreliable) => (Name, Code, Fingerprint, IsUnreliable) = (name, code, fingerprint, isUnreliable);

        internal string Name { get; }

        internal byte Code { get; }

        internal ulong Fingerprint { get; }

        internal bool IsUnreliable { get; }

        // The number of the last unreliable packet that it was in.
        internal ulong Newest { get; set; }

        // How many of its messages the packet in hand has.
        internal int Staged { get; set; }

        internal PkBatch Gathered { get; } = new PkBatch();

        // The last flush that the stream's window kept back.
        internal PkBatch Held { get; } = new PkBatch();

        // Decodes a message, and returns its index.
        internal abstract int Stage(PkReader r);

        internal abstract void Deliver(int index);
    }

    internal sealed class PkPort<T> : PkPort
    {
        private const int MostKept = 1024;
        private readonly List<T> messages = new List<T>();
        private readonly Action<T> handler;

        internal PkPort(string name, byte code, ulong fingerprint, bool isUnreliable, PkCodec<T> codec, Action<T> handler)
            : base(name, code, fingerprint, isUnreliable) => (Codec, this.handler) = (codec, handler);

        internal PkCodec<T> Codec { get; }

        internal override int Stage(PkReader r)
        {
            if (Staged == 0 && messages.Count > MostKept)
            {
                messages.RemoveRange(MostKept, messages.Count - MostKept);
            }
            r.Charge(Codec.Weight);
            if (Staged == messages.Count)
            {
                messages.Add(Codec.Make());
            }
            messages[Staged] = Codec.Read(r, messages[Staged]);
            r.Align();
            return Staged++;
        }

        internal override void Deliver(int index) => handler(messages[index]);
    }
}

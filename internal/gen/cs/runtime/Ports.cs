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

        internal ArraySegment<byte> this[int i] => Writer.Slice(i == 0 ? 0 : ends[i - 1], ends[i]);

        // Ends the run that has just been written.
        internal void End() => ends.Add(Writer.Length);

        internal void Add(ArraySegment<byte> bytes)
        {
            Writer.WriteRawBytes(bytes);
            End();
        }

        // Returns as many of the runs before end as fit room, or one that is longer, and moves next past them.
        internal ArraySegment<byte> Packet(ref int next, int end, int room)
        {
            int start = this[next].Offset;
            next++;
            while (next < end && ends[next] - start <= room)
            {
                next++;
            }
            return Writer.Slice(start, ends[next - 1]);
        }

        internal void Clear()
        {
            Writer.Reset();
            ends.Clear();
        }
    }

    // Messages that have been encoded and not sent, each with its pipe.
    internal sealed class PkOutbox
    {
        internal PkBatch Messages { get; } = new PkBatch();

        internal List<PkPort> Ports { get; } = new List<PkPort>();

        internal int Count => Ports.Count;

        internal void Add(PkPort port, ArraySegment<byte> message)
        {
            Messages.Add(message);
            Ports.Add(port);
        }

        internal void Clear()
        {
            Messages.Clear();
            Ports.Clear();
        }
    }

    // A pipe on one connection.
    internal abstract class PkPort
    {
        protected PkPort(string name, byte code, ulong fingerprint, bool isUnreliable)
        {
            Name = name;
            Code = code;
            Fingerprint = fingerprint;
            IsUnreliable = isUnreliable;
        }

        internal string Name { get; }

        internal byte Code { get; }

        // In the agreed version. It is null if that version lacks the pipe.
        internal ulong? Fingerprint { get; set; }

        // Gives Fingerprint for each version, if the versions differ.
        internal Func<int, ulong?>? FingerprintIn { get; set; }

        // On a connection with no session, every pipe is reliable.
        internal bool IsUnreliable { get; set; }

        // The bytes of the longest value that may be sent.
        internal int MaxBytes { get; set; }

        // The number of the last unreliable packet that brought it a message.
        internal ulong Newest { get; set; }

        // How many of its messages the packet in hand has.
        internal int Staged { get; set; }

        // The bytes of its longest message in the current flush, or 0 if it has none there.
        internal int Longest { get; set; }

        internal ulong? FingerprintOf(int version) => FingerprintIn is null ? Fingerprint : FingerprintIn(version);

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
            : base(name, code, fingerprint, isUnreliable)
        {
            Codec = codec;
            this.handler = handler;
        }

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

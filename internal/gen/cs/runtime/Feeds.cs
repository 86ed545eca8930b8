using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // One state of a value, as a whole message.
    internal sealed class PkState
    {
        internal static readonly PkKind<PkState> Kind = new PkKind<PkState>(() => new PkState());

        internal long Seq { get; set; }

        internal bool CameWhole { get; set; }

        internal PkWriter Message { get; } = new PkWriter();

        // Returns how many numbers of 24 bits come after earlier, up to later. It is 0 if later is not the later.
        internal static int Ahead(long earlier, long later)
        {
            int distance = (int)((later - earlier) & 0xffffff);
            return distance < 0x800000 ? distance : 0;
        }

        internal bool CameWholeAs(ArraySegment<byte> data) => CameWhole && PkValues.Compare(Message.Written, data) == 0;
    }

    /// <summary>Turns the updates of one sender into states.</summary>
    public sealed class PkSnapshots<T>
    {
        private const int History = 64;
        private readonly PkReader r = new PkReader();
        private readonly List<PkState> states = new List<PkState>();
        private PkCodes codes;
        private PkCodec<T> codec;
        private PkSpares? spares;
        private T next; // the next state is decoded into this, so that an error leaves State as it was

        internal PkSnapshots(PkShape[] shapes, PkCodec<T> codec)
        {
            codes = new PkCodes(shapes);
            this.codec = codec;
            State = codec.Make();
            next = codec.Make();
        }

        /// <summary>Raised with each new state.</summary>
        public event Action<T>? Received;

        /// <summary>The newest state. Its objects are reused, so copy what you keep. No delta depends on it.</summary>
        public T State { get; private set; }

        /// <summary>The number to acknowledge.</summary>
        public uint Seq => states.Count > 0 ? (uint)states[states.Count - 1].Seq : 0;

        internal int Version => codec.Version;

        /// <summary>Takes the fields of an update, and returns false if it is late. After an exception, all is as it was.</summary>
        public bool Receive(uint seq, byte back, ArraySegment<byte> data)
        {
            // For a delta this is its baseline, and for a whole state it is the state with the same number.
            int found = Find(seq, back);
            bool isWhole = back == 0;

            // A sender makes one update for each number, so a different update is from a new sender.
            bool restarted = isWhole && found >= 0 && !states[found].CameWholeAs(data);
            bool isLate = states.Count > 0 && PkState.Ahead(Seq, seq) == 0;
            if (isLate && !restarted)
            {
                return false;
            }
            var state = r.Reset(data).Reuse(PkState.Kind);
            try
            {
                if (!isWhole && found < 0)
                {
                    throw PkException.Invalid("the base of the delta is unknown");
                }
                Rebuild(state.Message.Truncate(0), isWhole ? null : states[found]);
                next = codec.Decode(state.Message.Written, next, ref spares);
            }
            catch (Exception cause)
            {
                throw r.Explain(cause, "Update.", PkErrorKind.Invalid);
            }

            Forget(restarted ? states.Count : found, seq);
            state.Seq = seq;
            state.CameWhole = isWhole;
            states.Add(state);
            (State, next) = (next, State);
            Received?.Invoke(State);
            return true;
        }

        // Takes the version of another receiver. This receiver must have received nothing yet.
        internal void Adopt(PkSnapshots<T> other)
        {
            codes = other.codes;
            codec = other.codec;
        }

        // Drops the oldest count states, and the states that are too far behind seq to be a baseline.
        private void Forget(int count, uint seq)
        {
            for (int dropped = 0; states.Count > 0; dropped++)
            {
                int age = PkState.Ahead(states[0].Seq, seq);
                if (dropped >= count && age > 0 && age < History)
                {
                    return;
                }
                r.Retire(PkState.Kind, states[0]);
                states.RemoveAt(0);
            }
        }

        // Returns the index of the state that is back numbers behind seq, or -1.
        private int Find(uint seq, byte back)
        {
            int i = states.Count - 1;
            while (i >= 0 && ((seq - states[i].Seq) & 0xffffff) != back)
            {
                i--;
            }
            return i;
        }

        // Writes the whole message of the update that r holds.
        private void Rebuild(PkWriter message, PkState? baseline)
        {
            if (baseline is null)
            {
                message.WriteRawBytes(r.Rest);
                return;
            }
            int node = codes.Begin(baseline.Message, true);
            bool hasChanged = r.Bit();
            if (hasChanged)
            {
                bool isWhole = r.Bit();
                node = isWhole ? codes.Get(r, codes.Root) : codes.PatchRoot(r, node);
            }
            r.Finish();
            codes.Put(message, codes.Root, node);
        }
    }

    // The bits that lead each entity, which fill what earlier entities left of their flag bytes.
    internal sealed class PkLeads : IPkBits
    {
        private ulong held;
        private int spare; // how many bits held has

        internal PkReader Reader { get; } = new PkReader();

        public bool NextBit()
        {
            if (spare == 0)
            {
                held = Reader.Bytes(8);
                spare = 8;
            }
            bool bit = (held & 1) != 0;
            held >>= 1;
            spare--;
            return bit;
        }

        internal void Reset(ArraySegment<byte> data)
        {
            held = 0;
            spare = 0;
            Reader.Reset(data);
        }

        // Takes over the unused flag bits of the entity that has just been read, unless there are enough.
        internal void PassBody()
        {
            if (spare <= 16)
            {
                var (bits, count) = Reader.TakeFlags();
                held |= bits << spare;
                spare += count;
            }
            Reader.Align();
        }

        internal void Finish()
        {
            if (held != 0)
            {
                throw PkException.Invalid("unused bits are not zero");
            }
            spare = 0;
            Reader.Finish();
        }
    }
}

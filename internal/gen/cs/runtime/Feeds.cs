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

        // Returns how many numbers of 24 bits come after earlier, up to later, or 0 if later is not.
        internal static int Ahead(long earlier, long later) => ((later - earlier) & 0x800000) == 0 ? (int)((later - earlier) & 0xffffff) : 0;
    }

    /// <summary>Turns the updates of one sender into states.</summary>
    public sealed class PkSnapshots<T>
    {
        private readonly PkCodes codes;
        private readonly PkCodec<T> codec;
        private readonly PkReader r = new PkReader();
        private readonly List<PkState> states = new List<PkState>();
        private PkSpares? spares;
        private T next;

        internal PkSnapshots(PkShape[] shapes, PkCodec<T> codec) => (codes, this.codec, State, next) = (new PkCodes(shapes), codec, codec.Make(), codec.Make());

        /// <summary>Raised with each new state.</summary>
        public event Action<T>? Received;

        /// <summary>The newest state. Its objects are reused, so copy what you keep. No delta depends on it.</summary>
        public T State { get; private set; }

        /// <summary>The number to acknowledge.</summary>
        public uint Seq => states.Count > 0 ? (uint)states[states.Count - 1].Seq : 0;

        /// <summary>Takes the fields of an update, and returns false if that is late. After an exception, all is as it was.</summary>
        public bool Receive(uint seq, byte back, ArraySegment<byte> data)
        {
            int start = Find(seq, back);

            // A sender makes one update for each number, so another is from a new sender.
            bool restarted = back == 0 && start >= 0 && (!states[start].CameWhole || PkValues.Compare(states[start].Message.Written, data) != 0);
            if (states.Count > 0 && PkState.Ahead(Seq, seq) == 0 && !restarted)
            {
                return false;
            }
            var state = r.Reset(data).Reuse(PkState.Kind);
            try
            {
                Rebuild(state.Message.Truncate(0), back == 0 ? null : start >= 0 ? states[start] : throw PkException.Invalid("the base of the delta is unknown"));
                next = codec.Decode(state.Message.Written, next, ref spares);
            }
            catch (Exception cause)
            {
                throw r.Explain(cause, "Update.", PkErrorKind.Invalid);
            }
            for (int obsolete = restarted ? states.Count : start; states.Count > 0 && (obsolete-- > 0 || PkState.Ahead(states[0].Seq, seq) is 0 or >= 64); states.RemoveAt(0))
            {
                r.Retire(PkState.Kind, states[0]);
            }
            (state.Seq, state.CameWhole, State, next) = (seq, back == 0, next, State);
            states.Add(state);
            Received?.Invoke(State);
            return true;
        }

        private int Find(uint seq, byte back)
        {
            int i = states.Count - 1;
            while (i >= 0 && ((seq - states[i].Seq) & 0xffffff) != back)
            {
                i--;
            }
            return i;
        }

        private void Rebuild(PkWriter message, PkState? from)
        {
            if (from is null)
            {
                message.WriteRawBytes(r.Rest);
                return;
            }
            int node = codes.Begin(from.Message, true);
            node = !r.Bit() ? node : r.Bit() ? codes.Get(r, codes.Root) : codes.PatchRoot(r, node);
            r.Finish();
            codes.Put(message, codes.Root, node);
        }
    }

    // The bits that lead each entity, which fill what earlier entities left of their flag bytes.
    internal sealed class PkLeads : IPkBits
    {
        private ulong held;
        private int spare;

        internal PkReader Reader { get; } = new PkReader();

        public bool NextBit()
        {
            if (spare == 0)
            {
                (held, spare) = (Reader.Bytes(8), 8);
            }
            bool bit = (held & 1) != 0;
            (held, spare) = (held >> 1, spare - 1);
            return bit;
        }

        internal void Reset(ArraySegment<byte> data)
        {
            (held, spare) = (0, 0);
            Reader.Reset(data);
        }

        internal void PassBody()
        {
            if (spare <= 16)
            {
                var (bits, count) = Reader.TakeFlags();
                (held, spare) = (held | (bits << spare), spare + count);
            }
            Reader.Align();
        }

        internal void Finish()
        {
            spare = held == 0 ? 0 : throw PkException.Invalid("unused bits are not zero");
            Reader.Finish();
        }
    }
}

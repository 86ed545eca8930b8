using System;
using System.Collections.Generic;

namespace PkRuntime
{
    /// <summary>
    /// Holds one client's part of a world. Each entity is one object for as long as it is in
    /// the world, and is reused after that. No patch depends on what the game does to it.
    /// </summary>
    public sealed class PkWorld<TKey, T>
        where TKey : notnull
    {
        private const int Window = 63, MaxSlot = (1 << 24) - 2;
        private readonly PkCodes codes;
        private readonly PkCodec<T> codec;
        private readonly Func<T, TKey> keyOf;
        private readonly int maxEntities;
        private readonly PkKind<Held> heldKind;
        private readonly PkLeads leads = new PkLeads();
        private readonly PkSpares pool = new PkSpares();
        private readonly Dictionary<int, Held> slots = new Dictionary<int, Held>();
        private readonly HashSet<PkKeyed> keys = new HashSet<PkKeyed>(), newKeys = new HashSet<PkKeyed>();
        private readonly List<(int Slot, Held? Held, PkState? State)> changes = new List<(int, Held?, PkState?)>();
        private readonly List<(Action<TKey, T>? Handler, Held Held)> events = new List<(Action<TKey, T>?, Held)>();
        private readonly List<uint> retired = new List<uint>();
        private Held trial; // which each entity is decoded into before any is changed
        private long serial; // Seq, without its wrapping

        internal PkWorld(PkShape[] shapes, PkCodec<T> codec, Func<T, TKey> keyOf, int maxEntities)
        {
            (codes, this.codec, this.keyOf, this.maxEntities) = (new PkCodes(shapes), codec, keyOf, maxEntities);
            heldKind = new PkKind<Held>(() => new Held(codec.Make()));
            trial = heldKind.Make();
        }

        /// <summary>Raised for an entity that has come into view.</summary>
        public event Action<TKey, T>? Added;

        /// <summary>Raised for an entity that has a new state.</summary>
        public event Action<TKey, T>? Changed;

        /// <summary>Raised with the last state of an entity that has left.</summary>
        public event Action<TKey, T>? Removed;

        /// <summary>The entities by key. Only read it; it is a Dictionary so that a loop over it makes no garbage.</summary>
        public Dictionary<TKey, T> Entities { get; } = new Dictionary<TKey, T>();

        /// <summary>The server's tick, as of the newest packet.</summary>
        public uint Tick { get; private set; }

        /// <summary>The fields of the acknowledgement of the last 64 packets.</summary>
        public (uint Sender, uint Seq, ulong Missed) Ack { get; private set; }

        /// <summary>Takes the fields of a packet, unless that is late, and raises its events. After a PkException, all is as it was.</summary>
        public void Receive(uint sender, uint seq, byte back, byte coding, uint tick, ArraySegment<byte> data)
        {
            bool isNew = sender != Ack.Sender;
            int step = isNew ? 1 << 24 : PkState.Ahead(Ack.Seq, seq);
            if (sender == 0 || coding != 0 || back > Window)
            {
                throw new PkException(PkErrorKind.Invalid, "its header is not one that this client knows", "Packet");
            }
            if (step == 0 || retired.Contains(sender))
            {
                return;
            }
            ulong missed = ~(step > Window ? 0 : (~Ack.Missed << step) | (1UL << (step - 1))) & long.MaxValue;
            long settled = serial + step - (back > 0 ? back : Window);
            try
            {
                leads.Reset(data);
                ReadEntries(back > 0 && ((missed >> (back - 1)) & 1) != 0 ? throw PkException.Invalid("it is based on a packet that has not been applied") : back > 0, settled, isNew);
            }
            catch (Exception cause)
            {
                throw leads.Reader.Explain(cause, "Packet.", PkErrorKind.Invalid);
            }
            events.Clear();
            if (isNew)
            {
                LeaveSender();
            }
            (Ack, Tick, serial) = ((sender, seq, missed), tick, serial + step);
            foreach (var (slot, held, state) in changes)
            {
                Apply(slot, held, state, settled);
            }
            foreach (var (handler, held) in events)
            {
                handler?.Invoke(held.Key!, held.Entity);
            }
        }

        private void LeaveSender()
        {
            var all = new List<int>(slots.Keys);
            all.Sort();
            foreach (int slot in all)
            {
                // What it held is not reused, since the same packet would overwrite it before the event.
                Remove(slot);
            }
            retired.RemoveRange(0, Math.Max(retired.Count - 15, 0));
            retired.Add(Ack.Sender);
        }

        private void ReadEntries(bool hasBase, long settled, bool isNew)
        {
            int total = isNew ? 0 : slots.Count;
            changes.Clear();
            newKeys.Clear();
            for (int left = PkCodes.GetCount(leads, MaxSlot), slot = -1; left > 0; left--)
            {
                slot += 1 + PkCodes.GetCount(leads, MaxSlot - slot);
                var old = isNew ? null : slots.GetValueOrDefault(slot);
                bool isPatch = !leads.NextBit();
                if (!isPatch && leads.NextBit())
                {
                    total -= old is null ? 0 : 1;
                    changes.Add((slot, null, null));
                    continue;
                }
                var state = ReadEntity(!isPatch ? null : (hasBase ? old?.StateAt(settled) : null) ?? throw PkException.Invalid("a patch has no base"));
                if (old is null ? (!isNew && keys.Contains(trial)) || !newKeys.Add(trial) : !old.Equals(trial))
                {
                    throw PkException.Invalid("an entity takes the slot or the key of another");
                }
                changes.Add((slot, old ?? trial, state));
                if (old is null)
                {
                    (total, trial) = (total + 1, pool.Take(heldKind));
                }
            }
            leads.Finish();
            if (total > maxEntities)
            {
                throw new PkException(PkErrorKind.Limit, "there would be too many entities");
            }
        }

        // Leaves the entity and its key in trial.
        private PkState ReadEntity(PkState? from)
        {
            int node = codes.Begin(from?.Message, true);
            node = from is null ? codes.Get(leads.Reader, codes.Root) : codes.PatchRoot(leads.Reader, node);
            leads.PassBody();
            var state = pool.Take(PkState.Kind);
            codes.Put(state.Message.Truncate(0), codes.Root, node);
            trial.Decode(codec, state);
            int key = codes.KeyOf(codes.Root, node);
            (trial.Key, trial.KeyCode, trial.KeyText) = (keyOf(trial.Entity), codes.Tree.Code(key), PkValues.Copy(codes.Tree.Text(key), trial.KeyText));
            return state;
        }

        private void Apply(int slot, Held? held, PkState? state, long settled)
        {
            if (held is null || state is null)
            {
                if (Remove(slot) is Held gone)
                {
                    pool.Of(heldKind).Add(gone);
                }
                return;
            }
            bool isAdded = slots.TryAdd(slot, held);
            for (; held.States.Count > 1 && held.States[1].Seq <= settled; held.States.RemoveAt(0))
            {
                pool.Of(PkState.Kind).Add(held.States[0]);
            }
            state.Seq = serial;
            held.States.Add(state);
            if (!keys.Add(held))
            {
                held.Decode(codec, state);
            }
            Entities[held.Key!] = held.Entity;
            events.Add((isAdded ? Added : Changed, held));
        }

        private Held? Remove(int slot)
        {
            if (slots.Remove(slot, out var held))
            {
                keys.Remove(held);
                Entities.Remove(held.Key!);
                events.Add((Removed, held));
                foreach (var state in held.States)
                {
                    pool.Of(PkState.Kind).Add(state);
                }
                held.States.Clear();
            }
            return held;
        }

        private sealed class Held : PkKeyed
        {
            private PkSpares? spares;

            internal Held(T entity) => Entity = entity;

            internal T Entity { get; private set; }

            internal TKey? Key { get; set; }

            // Those that a patch may still be based on, oldest first.
            internal List<PkState> States { get; } = new List<PkState>();

            internal void Decode(PkCodec<T> codec, PkState state) => Entity = codec.Decode(state.Message.Written, Entity, ref spares);

            internal PkState? StateAt(long seq)
            {
                int i = States.Count - 1;
                while (i >= 0 && States[i].Seq > seq)
                {
                    i--;
                }
                return i >= 0 ? States[i] : null;
            }
        }
    }
}

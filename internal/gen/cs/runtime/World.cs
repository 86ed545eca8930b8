using System;
using System.Collections.Generic;

namespace PkRuntime
{
    /// <summary>
    /// Holds one client's part of a world. Each entity is one object for as long as it is in
    /// the world, and is reused after that. No patch depends on what the game does to it.
    /// </summary>
    public class PkWorld<TKey, T>
        where TKey : notnull
    {
        private const int Window = 63; // the greatest Back
        internal const int MaxSlot = (1 << 24) - 2;
        private const int MaxRetired = 16;
        private const int MaxPredecessors = 255; // A sender that starts again, as in another world, takes the next number.
        private const int MaxExcused = 128;
        private readonly int maxEntities;
        private readonly PkKind<Held> heldKind;
        internal readonly PkLeads leads = new PkLeads();
        private readonly PkSpares pool = new PkSpares();
        private readonly Dictionary<int, Held> slots = new Dictionary<int, Held>();
        private readonly HashSet<PkKeyed> keys = new HashSet<PkKeyed>();
        private readonly HashSet<PkKeyed> newKeys = new HashSet<PkKeyed>(); // of the packet that is being read
        internal readonly List<(int Slot, Held? Held, PkState? State)> changes = new List<(int, Held?, PkState?)>();
        private readonly List<(Action<TKey, T>? Handler, Held Held)> events = new List<(Action<TKey, T>?, Held)>();
        private readonly List<uint> retired = new List<uint>(); // the last few senders, whose late packets are ignored
        internal PkCodes codes;
        private PkCodec<T> codec;
        private Func<T, TKey> keyOf;
        private Held trial; // each entity is decoded into this before any entity is changed
        internal long serial; // advances as Seq does, but never wraps
        private int excused; // packets in a row that passed maxEntities after a loss

        internal PkWorld(PkShape[] shapes, PkCodec<T> codec, Func<T, TKey> keyOf, int maxEntities)
        {
            codes = new PkCodes(shapes);
            this.codec = codec;
            this.keyOf = keyOf;
            this.maxEntities = maxEntities;
            heldKind = new PkKind<Held>(() => new Held(codec.Make()));
            trial = heldKind.Make();
        }

        /// <summary>Raised for an entity that has come into view.</summary>
        public event Action<TKey, T>? Added;

        /// <summary>Raised for an entity that has a new state.</summary>
        public event Action<TKey, T>? Changed;

        /// <summary>Raised with the last state of an entity that has left.</summary>
        public event Action<TKey, T>? Removed;

        /// <summary>
        /// Raised with the server's tick once a packet has been applied in full, after its other events, and even
        /// if it changed nothing. That is the moment to take a sample for interpolation.
        /// </summary>
        public event Action<uint>? Applied;

        /// <summary>The entities by key. Only read it; it is a Dictionary so that a loop over it makes no garbage.</summary>
        public Dictionary<TKey, T> Entities { get; } = new Dictionary<TKey, T>();

        /// <summary>The server's tick, as of the newest packet.</summary>
        public uint Tick { get; private set; }

        /// <summary>The fields of the acknowledgement of the last 64 packets.</summary>
        public (uint Sender, uint Seq, ulong Missed) Ack { get; private set; }

        internal int Version => codec.Version;

        /// <summary>Takes the fields of a packet, unless it is late, and raises its events. After a PkException, all is as it was.</summary>
        public virtual void Receive(uint sender, uint seq, byte back, byte coding, uint tick, ArraySegment<byte> data)
        {
            if (sender == 0 || coding != 0 || back > Window)
            {
                throw new PkException(PkErrorKind.Invalid, "its header is not one that this client knows", "Packet");
            }
            bool isNewSender = sender != Ack.Sender;
            int step = isNewSender ? 1 << 24 : PkState.Ahead(Ack.Seq, seq);
            bool isPredecessor = isNewSender && Ack.Sender != 0 && unchecked(Ack.Sender - sender) <= MaxPredecessors;
            if (step == 0 || isPredecessor || retired.Contains(sender))
            {
                return;
            }
            ulong applied = step > Window ? 0 : (~Ack.Missed << step) | (1UL << (step - 1));
            ulong missed = ~applied & long.MaxValue;

            // No later packet has an older baseline than this packet, or a baseline past the window.
            long oldestBaseline = serial + step - (back > 0 ? back : Window);
            try
            {
                leads.Reset(data);
                if (back > 0 && ((missed >> (back - 1)) & 1) != 0)
                {
                    throw PkException.Invalid("it is based on a packet that has not been applied");
                }
                changes.Clear();
                newKeys.Clear();
                int removed = ReadEntries(back > 0, oldestBaseline, isNewSender);
                leads.Finish();
                if ((isNewSender ? 0 : slots.Count) - removed + newKeys.Count > maxEntities)
                {
                    ExcuseOrRefuse(newKeys.Count, seq, back, missed);
                    return;
                }
            }
            catch (Exception cause)
            {
                throw leads.Reader.Explain(cause, "Packet.", PkErrorKind.Invalid);
            }

            events.Clear();
            if (isNewSender)
            {
                LeaveSender();
            }
            Ack = (sender, seq, missed);
            Tick = tick;
            serial += step;
            excused = 0;
            foreach (var (slot, held, state) in changes)
            {
                Apply(slot, held, state, oldestBaseline);
            }
            foreach (var (handler, held) in events)
            {
                handler?.Invoke(held.Key!, held.Entity);
            }
            Applied?.Invoke(tick);
        }

        // Takes the version of another world. This world must have received nothing yet.
        internal void Adopt(PkWorld<TKey, T> other)
        {
            codes = other.codes;
            codec = other.codec;
            keyOf = other.keyOf;
        }

        // Refuses a packet that would pass maxEntities, unless a lost removal may be to blame. A server of an
        // earlier release adds entities while that can happen. If this packet counts as lost too, it sends both again.
        private void ExcuseOrRefuse(int added, uint seq, byte back, ulong missed)
        {
            int unreported = back > 0 ? back - 1 : (int)Math.Min(Math.Max(seq, 1) - 1, Window);
            bool hasUnreportedLoss = (missed & ((1UL << unreported) - 1)) != 0;
            if (added > maxEntities || !hasUnreportedLoss || excused == MaxExcused)
            {
                throw new PkException(PkErrorKind.Limit, "there would be too many entities");
            }
            excused++;
        }

        private void LeaveSender()
        {
            var all = new List<int>(slots.Keys);
            all.Sort();
            foreach (int slot in all)
            {
                // The entity's object is not reused, since the same packet would overwrite it before the event.
                Remove(slot);
            }
            if (retired.Count == MaxRetired)
            {
                retired.RemoveAt(0);
            }
            retired.Add(Ack.Sender);
        }

        // Fills changes, and returns how many entities the packet removes. It changes no entity.
        internal virtual int ReadEntries(bool hasBaseline, long oldestBaseline, bool isNewSender)
        {
            int removed = 0, slot = -1;
            for (int left = PkCodes.GetCount(leads, MaxSlot); left > 0; left--)
            {
                slot += 1 + PkCodes.GetCount(leads, MaxSlot - slot);
                var old = isNewSender ? null : HeldIn(slot);
                bool isPatch = !leads.NextBit();
                bool isRemoval = !isPatch && leads.NextBit();
                if (isRemoval)
                {
                    removed += old is null ? 0 : 1;
                    changes.Add((slot, null, null));
                    continue;
                }
                var baseline = isPatch && hasBaseline ? old?.StateAt(oldestBaseline) : null;
                if (isPatch && baseline is null)
                {
                    throw PkException.Invalid("a patch has no base");
                }
                int node = codes.Begin(baseline?.Message, true);
                node = isPatch ? codes.PatchRoot(leads.Reader, node) : codes.Get(leads.Reader, codes.Root);
                AddChange(slot, old, node, isNewSender);
            }
            return removed;
        }

        // GetValueOrDefault is an extension method, and so a game's own method of that name would replace it.
        internal Held? HeldIn(int slot) => slots.TryGetValue(slot, out var held) ? held : null;

        // Adds the entity at node, whose body has just been read, to changes.
        internal virtual void AddChange(int slot, Held? old, int node, bool isNewSender)
        {
            leads.PassBody();
            var state = pool.Take(PkState.Kind);
            codes.Put(state.Message.Truncate(0), codes.Root, node);
            trial.Decode(codec, state);

            int keyNode = codes.KeyOf(codes.Root, node);
            trial.Key = keyOf(trial.Entity);
            trial.KeyCode = codes.Tree.Code(keyNode);
            trial.KeyText = PkValues.Copy(codes.Tree.Text(keyNode), trial.KeyText);
            bool collides = old is null ? newKeys.Contains(trial) || (!isNewSender && keys.Contains(trial)) : !old.Equals(trial);
            if (collides)
            {
                throw PkException.Invalid("an entity takes the slot or the key of another");
            }
            changes.Add((slot, old ?? trial, state));
            if (old is null)
            {
                newKeys.Add(trial);
                trial = pool.Take(heldKind);
            }
        }

        private void Apply(int slot, Held? held, PkState? state, long oldestBaseline)
        {
            if (held is null || state is null)
            {
                var removed = Remove(slot);
                if (removed is not null)
                {
                    pool.Of(heldKind).Add(removed);
                }
                return;
            }
            while (held.States.Count > 1 && held.States[1].Seq <= oldestBaseline)
            {
                pool.Of(PkState.Kind).Add(held.States[0]);
                held.States.RemoveAt(0);
            }
            state.Seq = serial;
            held.States.Add(state);

            // A new entity was decoded as it was read. An old entity is changed only now that the packet is accepted.
            bool isAdded = slots.TryAdd(slot, held);
            if (isAdded)
            {
                keys.Add(held);
            }
            else
            {
                held.Decode(codec, state);
            }
            Entities[held.Key!] = held.Entity;
            events.Add((isAdded ? Added : Changed, held));
        }

        // Returns null if the slot is empty: the removal is a repeat, or its entity never arrived.
        private Held? Remove(int slot)
        {
            if (!slots.TryGetValue(slot, out var held))
            {
                return null;
            }
            slots.Remove(slot);
            keys.Remove(held);
            Entities.Remove(held.Key!);
            events.Add((Removed, held));
            foreach (var state in held.States)
            {
                pool.Of(PkState.Kind).Add(state);
            }
            held.States.Clear();
            return held;
        }

        internal sealed class Held : PkKeyed
        {
            private PkSpares? spares;

            internal Held(T entity) => Entity = entity;

            internal T Entity { get; private set; }

            internal TKey? Key { get; set; }

            // The states that may still be the baseline of a patch, oldest first.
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

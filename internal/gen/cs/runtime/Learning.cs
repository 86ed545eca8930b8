using System;
using System.Collections.Generic;

namespace PkRuntime
{
    /// <summary>A world that also reads the packets of a server that has learned a model.</summary>
    public sealed class PkLearningWorld<TKey, T> : PkWorld<TKey, T>
        where TKey : notnull
    {
        private const int SameModel = 1, NamedModel = 2; // codings
        private const int MaxModels = 4;
        private readonly List<PkModel> models = new List<PkModel>(); // oldest first
        private readonly List<Learned> learned = new List<Learned>(); // the packets that a later packet may still name, oldest first
        private readonly Stack<Learned> spares = new Stack<Learned>();
        private readonly List<int> entries = new List<int>(); // the slots of the packet in hand
        private readonly List<int> anyMask = new List<int>();
        private ulong entityFingerprint;
        private PkDivided divided;
        private PkGuesser guesser;
        private PkHistory history;
        private Learned reading = new Learned(); // the packet in hand
        private (byte Coding, uint Tick) header; // of that packet
        private (long OldestBaseline, bool IsNewSender) footing; // of that packet
        private long notedSerial; // of the last packet that history and learned have

        internal PkLearningWorld(PkShape[] shapes, PkCodec<T> codec, Func<T, TKey> keyOf, int maxEntities, ulong fingerprint, PkEntityForm[] forms)
            : base(shapes, codec, keyOf, maxEntities)
        {
            entityFingerprint = fingerprint;
            divided = new PkDivided(codes, forms);
            guesser = new PkGuesser(divided.MaxMarks);
            history = new PkHistory(divided.MaxMarks);
        }

        /// <summary>The ID of the model that the newest packet used, or 0 if it used none.</summary>
        public uint Model => (HasUnnotedPacket ? reading : PacketWith(serial))?.Model?.Id ?? 0;

        // The base has accepted the packet in hand.
        private bool HasUnnotedPacket => serial != notedSerial;

        /// <inheritdoc/>
        public override void Receive(uint sender, uint seq, byte back, byte coding, uint tick, ArraySegment<byte> data)
        {
            // A packet is noted only once the next has come. The base runs the game's handlers before
            // it returns, and one of those may throw, or may itself receive the next packet.
            if (HasUnnotedPacket)
            {
                NoteAccepted();
            }
            header = (coding, tick);

            // The base refuses any coding but 0, and leaves the entries to ReadEntries.
            base.Receive(sender, seq, back, coding <= NamedModel ? (byte)0 : coding, tick, data);
        }

        /// <summary>
        /// Takes the fields of a model, which packets may then name, beside the three before it. On a connection there is no need
        /// to call it. It refuses a model that is damaged, or of another type or version, and all is then as it was.
        /// </summary>
        public void Use(ulong fingerprint, uint id, ArraySegment<byte> data)
        {
            if (fingerprint != entityFingerprint)
            {
                throw new PkException(PkErrorKind.Mismatch, "the model is of another type or version", "Model");
            }
            var r = new PkReader().Reset(data);
            PkModel model;
            try
            {
                model = new PkModel(id, r, divided.Forms);
            }
            catch (PkException cause)
            {
                throw r.Explain(cause, "Model.", PkErrorKind.Invalid);
            }
            models.Remove(ModelWith(id)!);
            if (models.Count == MaxModels)
            {
                models.RemoveAt(0);
            }
            models.Add(model);
        }

        // Takes the version of another world. This world must have received nothing yet.
        internal void Adopt(PkLearningWorld<TKey, T> other)
        {
            base.Adopt(other);
            entityFingerprint = other.entityFingerprint;
            divided = other.divided;
            guesser = other.guesser;
            history = other.history;
        }

        internal override int ReadEntries(bool hasBaseline, long oldestBaseline, bool isNewSender)
        {
            footing = (oldestBaseline, isNewSender);
            reading.Model = null;
            reading.Slots.Clear();
            history.Unstage();
            if (header.Coding == 0)
            {
                return base.ReadEntries(hasBaseline, oldestBaseline, isNewSender);
            }
            reading.Model = ReadModelAndList(hasBaseline ? PacketWith(oldestBaseline) : null);
            int removed = 0;
            foreach (int slot in entries)
            {
                var old = isNewSender ? null : HeldIn(slot);
                int lead = reading.Model.Leads.Read(leads);
                if (lead == PkModel.Removal)
                {
                    removed += old is null ? 0 : 1;
                    changes.Add((slot, null, null));
                    continue;
                }
                AddChange(slot, old, ReadBody(slot, lead, hasBaseline ? old?.StateAt(oldestBaseline) : null), isNewSender);
                reading.Slots.Add(slot);
            }
            return removed;
        }

        // Ordinary packets come this way too, since their states may be the bases of learned patches.
        internal override void AddChange(int slot, Held? old, int node, bool isNewSender)
        {
            base.AddChange(slot, old, node, isNewSender);
            var state = history.Stage(slot);
            state.Tick = header.Tick;
            divided.Describe(state, node);
        }

        // Returns the packet's model, and fills entries.
        private PkModel ReadModelAndList(Learned? acknowledged)
        {
            if (header.Coding == SameModel)
            {
                var model = acknowledged?.Model ?? throw PkException.Invalid("it takes its model from a packet that had none");
                bool isDifference = leads.NextBit();
                ReadList(isDifference ? acknowledged.Slots : null);
                return model;
            }
            var named = ModelWith((uint)leads.Reader.Bytes(32)) ?? throw PkException.Invalid("it needs a model that the world has not been given");
            ReadList(null);
            return named;
        }

        // Reads the body after a lead, and returns its node.
        private int ReadBody(int slot, int lead, PkState? baseline)
        {
            if (lead == PkModel.Whole)
            {
                codes.Begin(null, true);
                return codes.Get(leads.Reader, codes.Root);
            }
            int node = codes.Begin(baseline?.Message ?? throw PkException.Invalid("a patch has no base"), true);
            return lead == PkModel.Ordinary ? codes.PatchRoot(leads.Reader, node) : ReadLearnedPatch(slot, lead, node);
        }

        private int ReadLearnedPatch(int slot, int lead, int node)
        {
            var (baseline, older) = history.At(slot, footing.OldestBaseline);
            var form = reading.Model!.Forms[baseline.Form];
            int rank = lead - PkModel.FirstCommonMask;
            if (form.Rules.Length == 0 || rank >= form.Masks.Length)
            {
                throw PkException.Invalid("the model has no such mask for the entity");
            }
            var marked = lead == PkModel.AnyMask ? PkFormRules.ReadMarks(leads, form.Rules.Length, anyMask) : form.Masks[rank];
            guesser.Read(leads, form.Rules, marked, older.Form == baseline.Form ? older : baseline, baseline, header.Tick);
            return divided.Rebuild(leads.Reader, baseline.Form, node, marked, guesser.Codes);
        }

        // Brings history and learned up to date with the packet in hand.
        private void NoteAccepted()
        {
            notedSerial = serial;
            if (footing.IsNewSender)
            {
                history.RemoveAll();
            }
            foreach (var (slot, _, state) in changes)
            {
                if (state is null)
                {
                    history.Remove(slot);
                }
            }
            history.Accept(serial, footing.OldestBaseline);

            while (learned.Count > 0 && learned[0].Seq < footing.OldestBaseline)
            {
                spares.Push(learned[0]);
                learned.RemoveAt(0);
            }
            if (reading.Model is not null)
            {
                reading.Seq = serial;
                learned.Add(reading);
                reading = spares.Count > 0 ? spares.Pop() : new Learned();
            }
        }

        // Sets entries to the slots that just one of the packet's list and earlier has.
        private void ReadList(List<int>? earlier)
        {
            entries.Clear();
            int passed = 0, earlierCount = earlier?.Count ?? 0;
            for (int left = PkCodes.GetCount(leads, MaxSlot), slot = -1; left > 0; left--)
            {
                slot += 1 + PkCodes.GetCount(leads, MaxSlot - Math.Max(slot, 0));
                for (; passed < earlierCount && earlier![passed] < slot; passed++)
                {
                    entries.Add(earlier[passed]);
                }
                if (passed < earlierCount && earlier![passed] == slot)
                {
                    passed++;
                }
                else
                {
                    entries.Add(slot);
                }
            }
            for (; passed < earlierCount; passed++)
            {
                entries.Add(earlier![passed]);
            }
        }

        // This and PacketWith are loops, since a lambda would make garbage for each packet.
        private PkModel? ModelWith(uint id)
        {
            foreach (var model in models)
            {
                if (model.Id == id)
                {
                    return model;
                }
            }
            return null;
        }

        private Learned? PacketWith(long seq)
        {
            foreach (var packet in learned)
            {
                if (packet.Seq == seq)
                {
                    return packet;
                }
            }
            return null;
        }

        // What a later packet may take over from one that used a model.
        private sealed class Learned
        {
            internal long Seq { get; set; }

            internal PkModel? Model { get; set; }

            // To which it gave a state, rising.
            internal List<int> Slots { get; } = new List<int>();
        }
    }
}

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
        private Learned reading = new Learned(); // the packet in hand
        private int entriesRead;

        internal PkLearningWorld(PkShape[] shapes, PkCodec<T> codec, Func<T, TKey> keyOf, int maxEntities, ulong fingerprint, PkEntityForm[] forms)
            : base(shapes, codec, keyOf, maxEntities)
        {
            entityFingerprint = fingerprint;
            divided = new PkDivided(Codes, forms);
            guesser = new PkGuesser(divided.MaxMarks);
        }

        /// <summary>The ID of the model that the newest packet used, or 0 if it used none.</summary>
        public uint Model { get; private set; }

        private protected override int LastCoding => NamedModel;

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
        }

        private protected override int CountEntries(byte coding, long acknowledged)
        {
            reading.Model = null;
            reading.Slots.Clear();
            if (coding == 0)
            {
                return base.CountEntries(coding, acknowledged);
            }
            if (coding == SameModel)
            {
                var earlier = PacketWith(acknowledged) ?? throw PkException.Invalid("it takes its model from a packet that had none");
                reading.Model = earlier.Model;
                bool isDifference = Leads.NextBit();
                return ReadList(isDifference ? earlier.Slots : null);
            }
            reading.Model = ModelWith((uint)Leads.Reader.Bytes(32)) ?? throw PkException.Invalid("it needs a model that the world has not been given");
            return ReadList(null);
        }

        private protected override (int Slot, int Lead) ReadLead(int lastSlot)
        {
            if (reading.Model is null)
            {
                return base.ReadLead(lastSlot);
            }
            int slot = entries[entriesRead];
            entriesRead++;
            int lead = reading.Model.Leads.Read(Leads);
            if (lead != PkLeads.Removal)
            {
                reading.Slots.Add(slot);
            }
            return (slot, lead);
        }

        private protected override int ReadPatch(int lead, int node, PkState baseline, PkState older, uint tick)
        {
            if (lead == PkLeads.Ordinary)
            {
                return base.ReadPatch(lead, node, baseline, older, tick);
            }
            var form = reading.Model!.Forms[baseline.Form];
            int rank = lead - PkModel.FirstCommonMask;
            if (form.Rules.Length == 0 || rank >= form.Masks.Length)
            {
                throw PkException.Invalid("the model has no such mask for the entity");
            }
            var marked = lead == PkModel.AnyMask ? PkFormRules.ReadMarks(Leads, form.Rules.Length, anyMask) : form.Masks[rank];
            guesser.Read(Leads, form.Rules, marked, older.Form == baseline.Form ? older : baseline, baseline, tick);
            return divided.Rebuild(Leads.Reader, baseline.Form, node, marked, guesser.Codes);
        }

        private protected override void NoteState(PkState state, int node) => divided.Describe(state, node);

        private protected override void NotePacket(long seq, long oldestBaseline)
        {
            while (learned.Count > 0 && learned[0].Seq < oldestBaseline)
            {
                spares.Push(learned[0]);
                learned.RemoveAt(0);
            }
            Model = reading.Model?.Id ?? 0;
            if (reading.Model is not null)
            {
                reading.Seq = seq;
                learned.Add(reading);
                reading = spares.Count > 0 ? spares.Pop() : new Learned();
            }
        }

        // Sets entries to the slots that just one of the packet's list and earlier has, and returns their count.
        private int ReadList(List<int>? earlier)
        {
            entries.Clear();
            entriesRead = 0;
            int passed = 0, earlierCount = earlier?.Count ?? 0;
            for (int left = PkCodes.GetCount(Leads, MaxSlot), slot = -1; left > 0; left--)
            {
                slot += 1 + PkCodes.GetCount(Leads, MaxSlot - Math.Max(slot, 0));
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
            return entries.Count;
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

using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // What the guesses of later patches need of a state.
    internal sealed class PkPastState
    {
        internal PkPastState(int maxMarks) => Codes = new uint[maxMarks];

        // These are of its packet.
        internal long Seq { get; set; }

        internal uint Tick { get; set; }

        internal int Form { get; set; }

        // By mark.
        internal uint[] Codes { get; }
    }

    // The past states of each slot of a world that learns. It has one more of each than the world
    // itself, since a learned patch also depends on the state before its base.
    internal sealed class PkHistory
    {
        private static readonly PkKind<List<PkPastState>> ListKind = new PkKind<List<PkPastState>>(() => new List<PkPastState>());
        private readonly PkKind<PkPastState> stateKind;
        private readonly PkSpares pool = new PkSpares();
        private readonly List<PkPastState> spareStates;
        private readonly Dictionary<int, List<PkPastState>> bySlot = new Dictionary<int, List<PkPastState>>(); // oldest first
        private readonly List<(int Slot, PkPastState State)> staged = new List<(int, PkPastState)>(); // of the packet in hand

        internal PkHistory(int maxMarks)
        {
            stateKind = new PkKind<PkPastState>(() => new PkPastState(maxMarks));
            spareStates = pool.Of(stateKind);
        }

        // Returns the state that a slot had after a packet, and the state before that, or else the same again.
        internal (PkPastState Baseline, PkPastState Older) At(int slot, long seq)
        {
            var states = bySlot[slot];
            int i = IndexAt(states, seq);
            return (states[i], states[Math.Max(i - 1, 0)]);
        }

        // Returns a state to fill, which the slot gets if the packet in hand is accepted.
        internal PkPastState Stage(int slot)
        {
            var state = pool.Take(stateKind);
            staged.Add((slot, state));
            return state;
        }

        // Gives up what a packet that was not accepted has staged.
        internal void Unstage()
        {
            foreach (var (_, state) in staged)
            {
                spareStates.Add(state);
            }
            staged.Clear();
        }

        // Gives each slot its staged state, and drops the states that no later patch can need.
        internal void Accept(long seq, long oldestBaseline)
        {
            foreach (var (slot, state) in staged)
            {
                if (!bySlot.TryGetValue(slot, out var states))
                {
                    states = pool.Take(ListKind);
                    bySlot.Add(slot, states);
                }
                DropOldest(states, Math.Max(IndexAt(states, oldestBaseline) - 1, 0));
                state.Seq = seq;
                states.Add(state);
            }
            staged.Clear();
        }

        internal void Remove(int slot)
        {
            if (bySlot.Remove(slot, out var states))
            {
                DropOldest(states, states.Count);
                pool.Of(ListKind).Add(states);
            }
        }

        internal void RemoveAll() => bySlot.Clear();

        private static int IndexAt(List<PkPastState> states, long seq)
        {
            int i = states.Count - 1;
            while (i >= 0 && states[i].Seq > seq)
            {
                i--;
            }
            return i;
        }

        private void DropOldest(List<PkPastState> states, int count)
        {
            for (int i = 0; i < count; i++)
            {
                spareStates.Add(states[i]);
            }
            states.RemoveRange(0, count);
        }
    }
}

using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // Where the bits of a count come from.
    internal interface IPkBits
    {
        bool NextBit();
    }

    public sealed partial class PkReader : IPkBits
    {
        bool IPkBits.NextBit() => Bit();
    }

    // This part applies patches. docs/formats/deltas.md in pk gives their format.
    internal sealed partial class PkCodes
    {
        internal const ulong QuietNaN = 0x7ff8UL << 48;
        private readonly PkKind<Dictionary<int, int>> indexes;
        internal readonly List<bool> used = new List<bool>(); // a mark for each element of the lists that are being patched

        // Reads a count, which is sent as the Elias gamma code of the count plus 1.
        internal static int GetCount(IPkBits bits, long most)
        {
            int size = 0;
            while (!bits.NextBit())
            {
                size++;
                if (size > 32)
                {
                    throw PkException.Invalid("a count is too long");
                }
            }
            long count = (1L << size) - 1;
            for (int i = 0; i < size; i++)
            {
                if (bits.NextBit())
                {
                    count += 1L << i;
                }
            }
            return count <= Math.Min(most, int.MaxValue - 1) ? (int)count : throw PkException.Invalid("a count is more than is possible here");
        }

        internal int PatchRoot(PkReader r, int old)
        {
            used.Clear();
            return Patch(r, Root, old);
        }

        private static ulong PatchCode(PkReader r, PkShape shape, ulong old)
        {
            // The size of the difference comes first, in a truncated binary code.
            int shortWidth = PkRanges.Width(0, shape.Difference) - 1;
            int shortCodes = (2 << shortWidth) - shape.Difference;
            int size = (int)r.Bits(shortWidth);
            if (size >= shortCodes)
            {
                size = (2 * size) + (int)r.Bits(1) - shortCodes;
            }
            ulong difference = PkValues.Unzigzag((1UL << size) | r.Wide(size)); // its top bit is not sent

            // Where Go holds a float32 that is sent as a float64, the sender takes every NaN for the same one.
            bool isWidened = shape.Kind == PkShapeKind.Widened;
            if (isWidened && double.IsNaN(PkValues.Float64(old)))
            {
                old = QuietNaN;
            }
            ulong code = PkValues.Unsigned(old, difference) & (ulong.MaxValue >> (64 - shape.Difference));
            if (isWidened && code != QuietNaN && PkValues.Float64(code) != (float)PkValues.Float64(code))
            {
                throw PkException.Invalid("the float is wider than a float32");
            }
            return code;
        }

        internal int Patch(PkReader r, PkPlace place, int old)
        {
            bool isSentWhole = place.Presence == PkPresence.Optional && !r.Bit();
            if (isSentWhole)
            {
                return Get(r, place);
            }
            var shape = shapes[place.Shape];
            if (old == 0)
            {
                throw PkException.Invalid("the delta edits a value that its base left out");
            }
            if (shape.Constant)
            {
                throw PkException.Invalid("a constant cannot change");
            }
            return shape.Kind switch
            {
                PkShapeKind.Code or PkShapeKind.Widened => Tree.Leaf(shape.Difference > 0 ? PatchCode(r, shape, Tree.Code(old)) : r.Wide(shape.Width)),
                PkShapeKind.Text when !shape.Whole => PatchText(r, shape, old),
                PkShapeKind.Struct => PatchStruct(r, shape, old),
                PkShapeKind.Fixed => PatchList(r, shape, old, isReshaped: false),
                PkShapeKind.Slice => PatchList(r, shape, old, isReshaped: r.Bit()),
                PkShapeKind.Map => PatchMap(r, shape, old),
                PkShapeKind.Pointer => PatchInner(r, shape, old),
                PkShapeKind.Union => PatchUnion(r, shape, old),
                _ => GetValue(r, shape),
            };
        }

        private int PatchNested(PkReader r, PkPlace place, int old)
        {
            r.Enter();
            int node = Patch(r, place, old);
            r.Leave();
            return node;
        }

        private int PatchUnion(PkReader r, PkShape shape, int old)
        {
            bool keepsItsCase = r.Bit();
            return keepsItsCase ? PatchInner(r, shape, old) : GetValue(r, shape);
        }

        // Patches what a pointer or a union holds.
        private int PatchInner(PkReader r, PkShape shape, int old)
        {
            var place = shape.Inner(Tree.Code(old)) ?? throw WrongBase();
            Tree.Open.Add(PatchNested(r, place, Tree.Item(old, 0)));
            return Tree.Close(Tree.Open.Count - 1, Tree.Code(old));
        }

        private int PatchStruct(PkReader r, PkShape shape, int old)
        {
            int first = Tree.Open.Count;
            for (int i = 0; i < shape.Places.Length; i++)
            {
                var place = shape.Places[i];
                bool wasDue = IsDue(shape, old, 0, place);
                bool isDue = IsDue(shape, 0, first, place); // this is last, so that counted is the new length
                int field = 0;
                if (isDue && wasDue)
                {
                    bool hasChanged = r.Bit();
                    field = hasChanged ? Patch(r, place, Tree.Item(old, i)) : Tree.Item(old, i);
                }
                else if (isDue)
                {
                    field = Get(r, place);
                }
                Tree.Open.Add(field);
            }
            return Tree.Close(first);
        }

        // The new text is stretches that are kept from the old text, and between them stretches that are sent.
        private int PatchText(PkReader r, PkShape shape, int old)
        {
            var before = Tree.Text(old);
            int length = GetCount(r, Math.Min(shape.Most, (long)before.Count + r.Remaining));
            int start = Tree.Texts.Length;
            for (int at = 0; at < length; at = Tree.Texts.Length - start)
            {
                int kept = GetCount(r, Math.Max(Math.Min(length, before.Count) - at, 0));
                Tree.Texts.WriteRawBytes(kept > 0 ? before.Slice(at, kept) : default);
                if (at + kept < length)
                {
                    int sent = GetCount(r, length - at - kept - 1) + 1;
                    Tree.Texts.WriteRawBytes(r.Take((ulong)sent));
                }
            }
            return Tree.Leaf(0, start);
        }

        // The new list is runs of old elements, with an edit after each run. Only a list that is
        // reshaped may change its length, move the cursor or add elements.
        private int PatchList(PkReader r, PkShape shape, int old, bool isReshaped)
        {
            int length = isReshaped ? GetCount(r, shape.Most) : Tree.Count(old);
            int first = Tree.Open.Count;
            int marks = used.Count; // where this list's marks start
            int cursor = 0; // in the old list
            for (int i = 0; i < Tree.Count(old); i++)
            {
                used.Add(false);
            }
            while (Left() > 0)
            {
                for (int run = GetCount(r, Left()); run > 0; run--)
                {
                    Tree.Open.Add(Next());
                }
                if (Left() > 0)
                {
                    Edit();
                }
            }
            used.RemoveRange(marks, Tree.Count(old));
            return WithUniqueKeys(shape, Tree.Close(first));

            int Left() => length - (Tree.Open.Count - first);

            int Next()
            {
                if (cursor >= Tree.Count(old) || used[marks + cursor])
                {
                    throw PkException.Invalid("the base has no such element, or it is used twice");
                }
                used[marks + cursor] = true;
                cursor++;
                return Tree.Item(old, cursor - 1);
            }

            void Edit()
            {
                bool isPatch = !isReshaped || !r.Bit();
                if (isPatch)
                {
                    Tree.Open.Add(PatchNested(r, shape.Places[0], Next()));
                    return;
                }
                bool isMove = r.Bit();
                if (isMove)
                {
                    ulong distance = PkValues.Unzigzag((ulong)GetCount(r, 2L * Tree.Count(old)) + 1);
                    long to = PkValues.Signed(distance, cursor);
                    cursor = (int)PkValues.InRange(to, 0, Tree.Count(old) - 1);
                }
                else
                {
                    GetMore(r, shape, (ulong)GetCount(r, Left() - 1) + 1);
                }
            }
        }

        // The patch names the keys that are removed, then the entries that change, and then has the new entries.
        private int PatchMap(PkReader r, PkShape shape, int old)
        {
            int first = Tree.Open.Count;
            var untouched = r.Reuse(indexes);
            for (int i = 0; i < Tree.Count(old); i += 2)
            {
                untouched[Tree.Item(old, i)] = Tree.Item(old, i + 1);
            }
            while (r.Bit())
            {
                Touch(Get(r, shape.Places[0]));
            }
            while (r.Bit())
            {
                int key = Get(r, shape.Places[0]);
                Tree.Open.Add(key);
                Tree.Open.Add(PatchNested(r, shape.Places[1], Touch(key)));
            }
            foreach (var entry in untouched)
            {
                Tree.Open.Add(entry.Key);
                Tree.Open.Add(entry.Value);
            }
            untouched.Clear();
            r.Retire(indexes, untouched);
            int kept = (Tree.Open.Count - first) / 2;
            GetMore(r, shape, (ulong)GetCount(r, shape.Most - kept));
            return Tree.Close(first);

            // Returns the old value of a key, which the patch may name only once.
            int Touch(int key) => untouched.Remove(key, out int value) ? value : throw WrongBase();
        }
    }
}

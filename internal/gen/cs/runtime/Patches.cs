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

    internal sealed partial class PkCodes
    {
        private const ulong QuietNaN = 0x7ff8UL << 48;
        private readonly PkKind<Dictionary<int, int>> indexes;
        private readonly List<bool> used = new List<bool>(); // for each element of the bases in hand

        // Reads the Elias gamma code of a count plus 1.
        internal static int GetCount(IPkBits bits, long most)
        {
            int size = 0;
            while (!bits.NextBit())
            {
                size += size < 32 ? 1 : throw PkException.Invalid("a count is too long");
            }
            long count = (1L << size) - 1;
            for (int i = 0; i < size; i++)
            {
                count += bits.NextBit() ? 1L << i : 0;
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
            int floor = PkRanges.Width(0, shape.Difference) - 1, shorter = (2 << floor) - shape.Difference, size = (int)r.Bits(floor);
            size = size < shorter ? size : (2 * size) + (int)r.Bits(1) - shorter;

            // A sender subtracts from one NaN alone, where Go holds a float32 that is sent as a float64.
            bool isWidened = shape.Kind == PkShapeKind.Widened;
            ulong from = isWidened && double.IsNaN(PkValues.Float64(old)) ? QuietNaN : old;
            ulong code = PkValues.Unsigned(from, PkValues.Unzigzag((1UL << size) | r.Wide(size))) & (ulong.MaxValue >> (64 - shape.Difference));
            return !isWidened || code == QuietNaN || PkValues.Float64(code) == (float)PkValues.Float64(code) ? code : throw PkException.Invalid("the float is wider than a float32");
        }

        private int Patch(PkReader r, PkPlace place, int old)
        {
            if (place.Presence == PkPresence.Optional && !r.Bit())
            {
                return Get(r, place);
            }
            var shape = shapes[place.Shape];
            if (old == 0 || shape.Constant)
            {
                throw PkException.Invalid(old == 0 ? "the delta edits a value that its base left out" : "a constant cannot change");
            }
            return shape.Kind switch
            {
                PkShapeKind.Code or PkShapeKind.Widened => Tree.Leaf(shape.Difference > 0 ? PatchCode(r, shape, Tree.Code(old)) : r.Wide(shape.Width)),
                PkShapeKind.Text when !shape.Whole => PatchText(r, shape, old),
                PkShapeKind.Struct => PatchStruct(r, shape, old),
                PkShapeKind.Fixed => PatchList(r, shape, old, false),
                PkShapeKind.Slice => PatchList(r, shape, old, r.Bit()),
                PkShapeKind.Map => PatchMap(r, shape, old),
                PkShapeKind.Pointer => PatchInner(r, shape, old),
                PkShapeKind.Union when r.Bit() => PatchInner(r, shape, old),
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

        private int PatchInner(PkReader r, PkShape shape, int old)
        {
            Tree.Open.Add(PatchNested(r, shape.Inner(Tree.Code(old)) ?? throw WrongBase(), Tree.Item(old, 0)));
            return Tree.Close(Tree.Open.Count - 1, Tree.Code(old));
        }

        private int PatchStruct(PkReader r, PkShape shape, int old)
        {
            int first = Tree.Open.Count;
            for (int i = 0; i < shape.Places.Length; i++)
            {
                var place = shape.Places[i];
                bool wasDue = IsDue(shape, old, 0, place);
                Tree.Open.Add(!IsDue(shape, 0, first, place) ? 0 : !wasDue ? Get(r, place) : r.Bit() ? Patch(r, place, Tree.Item(old, i)) : Tree.Item(old, i));
            }
            return Tree.Close(first);
        }

        private int PatchText(PkReader r, PkShape shape, int old)
        {
            var before = Tree.Text(old);
            int length = GetCount(r, Math.Min(shape.Most, (long)before.Count + r.Remaining)), start = Tree.Texts.Length;
            for (int at = 0; at < length; at = Tree.Texts.Length - start)
            {
                int kept = GetCount(r, Math.Max(Math.Min(length, before.Count) - at, 0));
                Tree.Texts.WriteRawBytes(kept > 0 ? before.Slice(at, kept) : default);
                if (at + kept < length)
                {
                    Tree.Texts.WriteRawBytes(r.Take((ulong)GetCount(r, length - at - kept - 1) + 1));
                }
            }
            return Tree.Leaf(0, start);
        }

        private int PatchList(PkReader r, PkShape shape, int old, bool reshaped)
        {
            int first = Tree.Open.Count, marks = used.Count, cursor = 0, length = reshaped ? GetCount(r, shape.Most) : Tree.Count(old);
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
            return Checked(shape, Tree.Close(first));

            int Left() => length - (Tree.Open.Count - first);

            int Next()
            {
                used[marks + cursor] = cursor < Tree.Count(old) && !used[marks + cursor] ? true : throw PkException.Invalid("the base has no such element, or it is used twice");
                return Tree.Item(old, cursor++);
            }

            void Edit()
            {
                if (!reshaped || !r.Bit())
                {
                    Tree.Open.Add(PatchNested(r, shape.Places[0], Next()));
                }
                else if (r.Bit())
                {
                    long to = PkValues.Signed(PkValues.Unzigzag((ulong)GetCount(r, 2L * Tree.Count(old)) + 1), cursor);
                    cursor = (int)PkValues.InRange(to, 0, Tree.Count(old) - 1);
                }
                else
                {
                    GetMore(r, shape, (ulong)GetCount(r, Left() - 1) + 1);
                }
            }
        }

        private int PatchMap(PkReader r, PkShape shape, int old)
        {
            int first = Tree.Open.Count;
            var unnamed = r.Reuse(indexes);
            for (int i = 0; i < Tree.Count(old); i += 2)
            {
                unnamed[Tree.Item(old, i)] = Tree.Item(old, i + 1);
            }
            while (r.Bit())
            {
                _ = unnamed.Remove(Get(r, shape.Places[0])) ? 0 : throw WrongBase();
            }
            while (r.Bit())
            {
                int key = Get(r, shape.Places[0]);
                Tree.Open.Add(key);
                Tree.Open.Add(unnamed.Remove(key, out int value) ? PatchNested(r, shape.Places[1], value) : throw WrongBase());
            }
            foreach (var entry in unnamed)
            {
                Tree.Open.Add(entry.Key);
                Tree.Open.Add(entry.Value);
            }
            unnamed.Clear();
            r.Retire(indexes, unnamed);
            GetMore(r, shape, (ulong)GetCount(r, shape.Most - ((Tree.Open.Count - first) / 2)));
            return Tree.Close(first);
        }
    }
}

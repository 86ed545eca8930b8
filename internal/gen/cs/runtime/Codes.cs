using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // Reads, patches and writes the values of one table of shapes. Deltas are applied to codes, since
    // a value cannot always give back its code: the bits of a NaN, or a string that is not UTF-8.
    internal sealed partial class PkCodes
    {
        private readonly PkShape[] shapes;
        private readonly PkReader stored = new PkReader();
        private readonly HashSet<int> keys;
        private bool inDelta; // keys must be unique
        private ulong counted; // the length of the counted value that comes next

        internal PkCodes(PkShape[] shapes)
        {
            this.shapes = shapes;
            keys = new HashSet<int>(Tree);
            indexes = new PkKind<Dictionary<int, int>>(() => new Dictionary<int, int>(Tree));
        }

        internal PkTree Tree { get; } = new PkTree();

        internal PkPlace Root => shapes[0].Places[0];

        // Starts an update, and returns the node of its base if it has one.
        internal int Begin(PkWriter? state, bool isDelta)
        {
            Tree.Clear();
            inDelta = false;
            int node = state is null ? 0 : Get(stored.Reset(state.Written), Root);
            inDelta = isDelta;
            return node;
        }

        // Reads a place as a struct of its own.
        internal int Get(PkReader r, PkPlace place) => Get(r, place, place.Presence == PkPresence.Always || r.Bit());

        // Returns the key that a value leads to, through pointers and unions.
        internal int KeyOf(PkPlace place, int node)
        {
            var shape = shapes[place.Shape];
            foreach (int index in shape.Key ?? Array.Empty<int>())
            {
                node = Tree.Item(node, index);
            }
            return shape.Key != null ? node : Tree.Count(node) > 0 ? KeyOf(shape.Inner(Tree.Code(node))!, Tree.Item(node, 0)) : 0;
        }

        // Writes a place as a struct of its own, or without its header bit.
        internal void Put(PkWriter w, PkPlace place, int node, bool hasHeader = true)
        {
            if (place.Presence != PkPresence.Always)
            {
                bool marked = IsMarked(place, node);
                w.Bits(PkValues.Code(marked && hasHeader), hasHeader ? 1 : 0);
                if (!marked || place.Presence == PkPresence.Flag)
                {
                    return;
                }
            }
            AlignIf(w, place);
            PutValue(w, shapes[place.Shape], node != 0 ? node : throw WrongBase());
            AlignIf(w, place);
        }

        private static PkException WrongBase() => PkException.Invalid("the delta is not for this base");

        private static void AlignIf(PkWriter w, PkPlace place)
        {
            if (place.Align)
            {
                w.Align();
            }
        }

        // Returns an earlier field of a struct as it decodes. The struct is a node, or else open from first on.
        private ulong Subject(PkShape holder, int node, int first, int index)
        {
            var shape = shapes[holder.Places[index].Shape];
            int field = node != 0 ? Tree.Item(node, index) : Tree.Open[first + index];
            if ((field != 0 ? Tree.Code(field) : shape.Usual) is not ulong code)
            {
                return 0;
            }
            return shape.List != null ? PkValues.Listed(shape.List, code) : shape.Signed ? PkValues.Extend(code, shape.Width) : PkValues.Unsigned(code, shape.Bias);
        }

        // Says whether a field of a struct is sent, and notes its count.
        private bool IsDue(PkShape holder, int node, int first, PkPlace place)
        {
            for (int i = 0; i < place.Count?.Length; i++)
            {
                counted = PkValues.Product(i == 0 ? 1 : counted, Subject(holder, node, first, place.Count[i]));
            }
            ulong value = place.Test == PkTest.None ? 0 : Subject(holder, node, first, place.Subject);
            return place.Test == PkTest.None || (place.Test == PkTest.AnyBit ? (place.Values[0] & value) != 0 : Array.IndexOf(place.Values, value) >= 0 == (place.Test == PkTest.OneOf));
        }

        private int Get(PkReader r, PkPlace place, bool marked)
        {
            var shape = shapes[place.Shape];
            if (place.Presence == PkPresence.Flag || !marked)
            {
                return place.Presence == PkPresence.Optional ? 0 : Tree.Leaf((shape.Usual ?? 0) ^ PkValues.Code(marked), shape.UsualText ?? Array.Empty<byte>());
            }
            return place.Align ? r.Aligned(GetValue(r.Aligned(), shape)) : GetValue(r, shape);
        }

        private ulong GetLength(PkReader r, PkShape shape) =>
            shape.Extent == PkExtent.Prefixed ? r.Code(shape.Form, shape.Width) : shape.Extent == PkExtent.Counted ? counted : (ulong)shape.Most;

        private int GetValue(PkReader r, PkShape shape)
        {
            int first = Tree.Open.Count;
            switch (shape.Kind)
            {
                case PkShapeKind.Text:
                    return Tree.Leaf(0, shape.Extent == PkExtent.Terminated ? r.Terminated(int.MaxValue) : shape.Padded ? r.Padded((ulong)shape.Most) : r.Take(GetLength(r, shape)));
                case PkShapeKind.Translated:
                    r.Log = Tree;
                    shape.Read!(r);
                    r.Log = null;
                    return Tree.Close(first);
                case PkShapeKind.Struct:
                    return GetStruct(r, shape);
                case PkShapeKind.Fixed:
                    for (int i = 0; i < shape.Most; i++)
                    {
                        Tree.Open.Add(Get(r, shape.Places[0]));
                    }
                    return Tree.Close(first);
                case PkShapeKind.Slice or PkShapeKind.Map:
                    GetMore(r, shape, GetLength(r, shape));
                    return Checked(shape, Tree.Close(first));
                default:
                    ulong code = r.Code(shape.Form, shape.Width);
                    if (shape.Inner(code) is PkPlace inner)
                    {
                        GetNested(r, inner);
                    }
                    return Tree.Close(first, code);
            }
        }

        // Each open item holds its field's header bit until it holds its node.
        private int GetStruct(PkReader r, PkShape shape)
        {
            int first = Tree.Open.Count;
            foreach (var place in shape.Places)
            {
                Tree.Open.Add(place.Test != PkTest.None || place.Presence == PkPresence.Always || r.Bit() ? 1 : 0);
            }
            for (int i = 0; i < shape.Places.Length; i++)
            {
                var place = shape.Places[i];
                Tree.Open[first + i] = !IsDue(shape, 0, first, place) ? 0 : place.Test != PkTest.None ? Get(r, place) : Get(r, place, Tree.Open[first + i] == 1);
            }
            return Tree.Close(first);
        }

        private void GetNested(PkReader r, PkPlace place)
        {
            r.Enter();
            Tree.Open.Add(Get(r, place));
            r.Leave();
        }

        // Reads count elements, or entries.
        private void GetMore(PkReader r, PkShape shape, ulong count)
        {
            for (int left = r.Count(count, 0, 64); left > 0; left--)
            {
                foreach (var place in shape.Places)
                {
                    GetNested(r, place);
                }
            }
        }

        private int Checked(PkShape shape, int list)
        {
            keys.Clear();
            for (int i = 0; shape.Unique && inDelta && i < Tree.Count(list); i++)
            {
                if (Tree.Item(list, i) != 0 && !keys.Add(KeyOf(shape.Places[0], Tree.Item(list, i))))
                {
                    throw PkException.Invalid("two elements have the same key");
                }
            }
            return list;
        }

        private bool IsMarked(PkPlace place, int node)
        {
            var shape = shapes[place.Shape];
            return node != 0 && (place.Presence == PkPresence.Optional || (shape.UsualText != null ? PkValues.Compare(Tree.Text(node), shape.UsualText) != 0 : Tree.Code(node) != shape.Usual));
        }

        private void PutValue(PkWriter w, PkShape shape, int node)
        {
            int length = shape.Kind == PkShapeKind.Text ? Tree.Text(node).Count : Tree.Count(node) / Math.Max(shape.Places.Length, 1);
            int zeros = shape.Padded ? shape.Most - length : shape.Extent == PkExtent.Terminated ? 1 : 0;
            bool miscounted = shape.Extent == PkExtent.Counted ? (ulong)length != counted : shape.Extent == PkExtent.Fixed && length + zeros != shape.Most;
            if (miscounted || ((shape.Padded || zeros > 0) && PkValues.FirstZero(Tree.Text(node)) >= 0))
            {
                throw PkException.Invalid("the value could not have been sent");
            }
            w.Code(shape.Form, shape.Width, shape.Extent == PkExtent.Prefixed ? (ulong)length : Tree.Code(node));
            switch (shape.Kind)
            {
                case PkShapeKind.Text:
                    w.WriteRawBytes(Tree.Text(node));
                    w.Zeros(zeros);
                    break;
                case PkShapeKind.Translated:
                    Tree.Replay(w, node);
                    break;
                case PkShapeKind.Struct:
                    PutStruct(w, shape, node);
                    break;
                default:
                    for (int i = 0; i < Tree.Count(node); i++)
                    {
                        w.Enter();
                        Put(w, shape.Kind == PkShapeKind.Union ? shape.Inner(Tree.Code(node))! : shape.Places[i % shape.Places.Length], Tree.Item(node, i));
                        w.Leave();
                    }
                    break;
            }
        }

        private void PutStruct(PkWriter w, PkShape shape, int node)
        {
            for (int i = 0; i < shape.Places.Length; i++)
            {
                if (shape.Places[i].Presence != PkPresence.Always && shape.Places[i].Test == PkTest.None)
                {
                    w.Bit(IsMarked(shape.Places[i], Tree.Item(node, i)));
                }
            }
            for (int i = 0; i < shape.Places.Length; i++)
            {
                if (IsDue(shape, node, 0, shape.Places[i]))
                {
                    Put(w, shape.Places[i], Tree.Item(node, i), shape.Places[i].Test != PkTest.None);
                }
            }
        }
    }
}

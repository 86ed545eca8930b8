using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // Reads, patches and writes the values of one table of shapes. Deltas are applied to codes, since
    // a value cannot always give back its code: the bits of a NaN, or a string that is not UTF-8.
    // Get reads a message into nodes of the tree, Patch (in Patches.cs) makes new nodes from old
    // nodes and a delta, and Put writes nodes as a whole message.
    internal sealed partial class PkCodes
    {
        internal readonly PkShape[] shapes;
        private readonly PkReader stored = new PkReader();
        private readonly HashSet<int> keys;
        private bool inDelta; // if so, the keys within a slice must be unique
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
        internal int Get(PkReader r, PkPlace place)
        {
            bool isMarked = place.Presence == PkPresence.Always || r.Bit();
            return Get(r, place, isMarked);
        }

        // Returns the key that a value leads to, through pointers and unions.
        internal int KeyOf(PkPlace place, int node)
        {
            var shape = shapes[place.Shape];
            if (shape.Key is null)
            {
                bool isNil = Tree.Count(node) == 0;
                return isNil ? 0 : KeyOf(shape.Inner(Tree.Code(node))!, Tree.Item(node, 0));
            }
            foreach (int index in shape.Key)
            {
                node = Tree.Item(node, index);
            }
            return node;
        }

        // Writes a place as a struct of its own, or without its header bit.
        internal void Put(PkWriter w, PkPlace place, int node, bool hasHeader = true)
        {
            if (place.Presence != PkPresence.Always)
            {
                bool marked = IsMarked(place, node);
                if (hasHeader)
                {
                    w.Bit(marked);
                }
                if (!marked || place.Presence == PkPresence.Flag)
                {
                    return;
                }
            }
            if (node == 0)
            {
                throw WrongBase();
            }
            AlignIf(w, place);
            PutValue(w, shapes[place.Shape], node);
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

        // Returns the value of an earlier field of a struct, modulo 2⁶⁴. The struct is a finished
        // node, or, if node is 0, the open items from first on.
        private ulong Subject(PkShape holder, int node, int first, int index)
        {
            var shape = shapes[holder.Places[index].Shape];
            int field = node != 0 ? Tree.Item(node, index) : Tree.Open[first + index];
            ulong? sentOrUsual = field != 0 ? Tree.Code(field) : shape.Usual;
            if (sentOrUsual is not ulong code)
            {
                return 0;
            }
            if (shape.List != null)
            {
                return PkValues.Listed(shape.List, code);
            }
            ulong steps = shape.Signed ? PkValues.Extend(code, shape.Width) : code;
            return unchecked((steps * shape.Step) + shape.Bias);
        }

        // Says whether a field of a struct is sent. If earlier fields give its length, it also sets counted.
        internal bool IsDue(PkShape holder, int node, int first, PkPlace place)
        {
            if (place.Count != null)
            {
                counted = 1;
                foreach (int factor in place.Count)
                {
                    counted = PkValues.Product(counted, Subject(holder, node, first, factor));
                }
                counted = PkValues.Scaled(counted, place.Times, place.Plus);
            }
            if (place.Test == PkTest.None)
            {
                return true;
            }
            ulong value = Subject(holder, node, first, place.Subject);
            return place.Test switch
            {
                PkTest.AnyBit => (place.Values[0] & value) != 0,
                PkTest.OneOf => Array.IndexOf(place.Values, value) >= 0,
                _ => Array.IndexOf(place.Values, value) < 0,
            };
        }

        // Reads a place whose header bit has been read.
        private int Get(PkReader r, PkPlace place, bool isMarked)
        {
            var shape = shapes[place.Shape];
            if (place.Presence == PkPresence.Optional && !isMarked)
            {
                return 0;
            }
            if (place.Presence == PkPresence.Flag || !isMarked)
            {
                // Nothing follows the bit. The value is the default, or a flag's other value.
                ulong code = (shape.Usual ?? 0) ^ PkValues.Code(isMarked);
                return Tree.Leaf(code, shape.UsualText ?? Array.Empty<byte>());
            }
            if (!place.Align)
            {
                return GetValue(r, shape);
            }
            r.Align();
            int node = GetValue(r, shape);
            r.Align();
            return node;
        }

        private ulong GetLength(PkReader r, PkShape shape) => shape.Extent switch
        {
            PkExtent.Prefixed => r.Code(shape.Form, shape.Width),
            PkExtent.Counted => counted,
            PkExtent.Rest => (ulong)r.Remaining,
            _ => (ulong)shape.Most,
        };

        private ArraySegment<byte> GetText(PkReader r, PkShape shape)
        {
            if (shape.Extent == PkExtent.Terminated)
            {
                return r.Terminated(int.MaxValue);
            }
            return shape.Padded ? r.Padded((ulong)shape.Most) : r.Take(GetLength(r, shape));
        }

        private int GetValue(PkReader r, PkShape shape)
        {
            int first = Tree.Open.Count;
            switch (shape.Kind)
            {
                case PkShapeKind.Text:
                    return Tree.Leaf(0, GetText(r, shape));
                case PkShapeKind.Translated:
                    // Only the translator knows its layout, so its reads are noted, to be written again.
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
                case PkShapeKind.Slice when shape.Extent == PkExtent.Rest:
                    while (r.Remaining > 0)
                    {
                        GetMore(r, shape, 1);
                    }
                    return WithUniqueKeys(shape, Tree.Close(first));
                case PkShapeKind.Slice or PkShapeKind.Map:
                    GetMore(r, shape, GetLength(r, shape));
                    return WithUniqueKeys(shape, Tree.Close(first));
                default:
                    // This is a number, a union, or a pointer, which is a union of one case with no code.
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
                bool isMarked = place.IsInHeader && r.Bit();
                Tree.Open.Add(isMarked ? 1 : 0);
            }
            for (int i = 0; i < shape.Places.Length; i++)
            {
                var place = shape.Places[i];
                int field = 0;
                if (IsDue(shape, 0, first, place))
                {
                    field = place.IsInHeader ? Get(r, place, Tree.Open[first + i] == 1) : Get(r, place);
                }
                Tree.Open[first + i] = field;
            }
            return Tree.Close(first);
        }

        private void GetNested(PkReader r, PkPlace place)
        {
            r.Enter();
            Tree.Open.Add(Get(r, place));
            r.Leave();
        }

        // Reads count elements or entries, and adds them to the open items.
        private void GetMore(PkReader r, PkShape shape, ulong count)
        {
            const int NodeWeight = 64;
            for (int left = r.Count(count, 0, NodeWeight); left > 0; left--)
            {
                foreach (var place in shape.Places)
                {
                    GetNested(r, place);
                }
            }
        }

        // Returns list, unless it is in a delta and two of its elements have the same key.
        private int WithUniqueKeys(PkShape shape, int list)
        {
            if (!shape.Unique || !inDelta)
            {
                return list;
            }
            keys.Clear();
            for (int i = 0; i < Tree.Count(list); i++)
            {
                int element = Tree.Item(list, i);
                if (element == 0)
                {
                    continue; // a nil pointer has no key
                }
                bool isNew = keys.Add(KeyOf(shape.Places[0], element));
                if (!isNew)
                {
                    throw PkException.Invalid("two elements have the same key");
                }
            }
            return list;
        }

        // Returns the header bit of a place.
        private bool IsMarked(PkPlace place, int node)
        {
            if (node == 0 || place.Presence == PkPresence.Optional)
            {
                return node != 0;
            }
            var shape = shapes[place.Shape];
            return shape.UsualText != null ? PkValues.Compare(Tree.Text(node), shape.UsualText) != 0 : Tree.Code(node) != shape.Usual;
        }

        private void PutValue(PkWriter w, PkShape shape, int node)
        {
            int length = shape.Kind == PkShapeKind.Text ? Tree.Text(node).Count : Tree.Count(node) / Math.Max(shape.Places.Length, 1);
            bool isTerminated = shape.Extent == PkExtent.Terminated;
            int zeros = isTerminated ? 1 : 0;
            if (shape.Padded)
            {
                zeros = shape.Most - length;
            }

            // A patch can make what no message can hold.
            bool hasWrongCount = shape.Extent == PkExtent.Counted && (ulong)length != counted;
            bool hasWrongSize = shape.Extent == PkExtent.Fixed && length + zeros != shape.Most;
            bool wouldEndEarly = (shape.Padded || isTerminated) && PkValues.FirstZero(Tree.Text(node)) >= 0;
            if (hasWrongCount || hasWrongSize || wouldEndEarly)
            {
                throw PkException.Invalid("the value could not have been sent");
            }

            // This is a length, a number or the code of a case. A shape with none has the width 0.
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
                        var place = shape.Kind == PkShapeKind.Union ? shape.Inner(Tree.Code(node))! : shape.Places[i % shape.Places.Length];
                        w.Enter();
                        Put(w, place, Tree.Item(node, i));
                        w.Leave();
                    }
                    break;
            }
        }

        private void PutStruct(PkWriter w, PkShape shape, int node)
        {
            for (int i = 0; i < shape.Places.Length; i++)
            {
                if (shape.Places[i].IsInHeader)
                {
                    w.Bit(IsMarked(shape.Places[i], Tree.Item(node, i)));
                }
            }
            for (int i = 0; i < shape.Places.Length; i++)
            {
                if (IsDue(shape, node, 0, shape.Places[i]))
                {
                    Put(w, shape.Places[i], Tree.Item(node, i), hasHeader: !shape.Places[i].IsInHeader);
                }
            }
        }
    }
}

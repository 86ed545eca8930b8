using System;
using System.Collections.Generic;

namespace PkRuntime
{
    internal enum PkShapeKind { Code, Widened, Text, Translated, Struct, Fixed, Slice, Map, Pointer, Union }

    internal enum PkExtent { None, Prefixed, Terminated, Counted, Fixed, Rest }

    internal enum PkPresence { Always, Flag, Optional, Unusual }

    internal enum PkTest { None, OneOf, NoneOf, AnyBit }

    // A type, as deltas see it. Its places refer to other shapes of the same table by index.
    internal sealed class PkShape
    {
        internal PkShapeKind Kind { get; set; }
        internal PkForm Form { get; set; } // of its code, or of its length
        internal int Width { get; set; }
        internal int Difference { get; set; } // the width in which codes are subtracted; 0 if they are sent anew
        internal ulong? Usual { get; set; } // the code of its default
        internal byte[]? UsualText { get; set; }
        internal ulong[]? List { get; set; } // the values of oneof, or the codes of a union
        internal ulong Step { get; set; } = 1; // what a code is multiplied by
        internal ulong Bias { get; set; } // what is then added to give the value
        internal bool Signed { get; set; } // the code is in two's complement
        internal bool Constant { get; set; }
        internal PkExtent Extent { get; set; } // how its length is known
        internal int Most { get; set; } // the greatest length
        internal bool Padded { get; set; } // zeros fill the text out to Most
        internal bool Whole { get; set; } // the text is never patched, only sent anew
        internal PkPlace[] Places { get; set; } = Array.Empty<PkPlace>();
        internal int[]? Key { get; set; } // the indexes of the fields that lead to a struct's key
        internal bool Unique { get; set; } // the elements have keys
        internal Action<PkReader>? Read { get; set; } // runs a translator

        // Returns the place of a pointer's target, or of the case of a union with that code.
        internal PkPlace? Inner(ulong code)
        {
            int index = List is null ? 0 : Array.IndexOf(List, code);
            return index >= 0 && index < Places.Length ? Places[index] : null;
        }
    }

    // A field, element, key, target or case.
    internal sealed class PkPlace
    {
        internal int Shape { get; set; }
        internal PkPresence Presence { get; set; }
        internal bool Align { get; set; }
        internal PkTest Test { get; set; }
        internal int Subject { get; set; } // the index of the field that Test looks at
        internal ulong[] Values { get; set; } = Array.Empty<ulong>();
        internal int[]? Count { get; set; } // the indexes of the fields whose product is the length
        internal int Times { get; set; } = 1; // what that product is multiplied by
        internal int Plus { get; set; } // what is then added

        // A field with a condition has its bit just before it, and not in the header.
        internal bool IsInHeader => Presence != PkPresence.Always && Test == PkTest.None;
    }

    // Holds values as they were sent, while one update is applied. A node has a code, a text and
    // items, which are other nodes. It is known by its index, and 0 is a value for which nothing
    // was sent. A union has the code of its case. A map's items are each key followed by its value.
    // A translated value's items are the reads of its translator.
    internal sealed class PkTree : IEqualityComparer<int>
    {
        private const ulong AlignMark = 1 << 16;
        private readonly List<(ulong Code, int Start, int End, int First, int Count)> nodes = new List<(ulong, int, int, int, int)>();
        private readonly List<int> links = new List<int>();

        // The items of the nodes that are being made.
        internal List<int> Open { get; } = new List<int>();

        internal PkWriter Texts { get; } = new PkWriter();

        public bool Equals(int x, int y)
        {
            bool same = (x == 0) == (y == 0) && Code(x) == Code(y) && Count(x) == Count(y) && PkValues.Compare(Text(x), Text(y)) == 0;
            for (int i = 0; same && i < Count(x); i++)
            {
                same = Equals(Item(x, i), Item(y, i));
            }
            return same;
        }

        public int GetHashCode(int obj)
        {
            int hash = PkKeyed.Hash(Code(obj), Text(obj));
            for (int i = 0; i < Count(obj); i++)
            {
                hash = HashCode.Combine(hash, GetHashCode(Item(obj, i)));
            }
            return hash;
        }

        internal void Clear()
        {
            nodes.Clear();
            nodes.Add(default);
            links.Clear();
            Open.Clear();
            Texts.Reset();
        }

        internal ulong Code(int node) => nodes[node].Code;

        internal ArraySegment<byte> Text(int node) => Texts.Slice(nodes[node].Start, nodes[node].End);

        internal int Count(int node) => nodes[node].Count;

        internal int Item(int node, int index) => index < Count(node) ? links[nodes[node].First + index] : 0;

        // Makes a node of the open items from the given one on.
        internal int Close(int first, ulong code = 0)
        {
            nodes.Add((code, 0, 0, links.Count, Open.Count - first));
            for (int i = first; i < Open.Count; i++)
            {
                links.Add(Open[i]);
            }
            Open.RemoveRange(first, Open.Count - first);
            return nodes.Count - 1;
        }

        // Makes a node of a code, and of what Texts has from start on.
        internal int Leaf(ulong code, int start)
        {
            nodes.Add((code, start, Texts.Length, 0, 0));
            return nodes.Count - 1;
        }

        internal int Leaf(ulong code, ArraySegment<byte> text = default)
        {
            Texts.WriteRawBytes(text);
            return Leaf(code, Texts.Length - text.Count);
        }

        // Each read of a translator is noted as two items: its form and width, and then what was read.
        internal void NoteCode(PkForm form, int width, ulong code) => Note(((ulong)form << 8) | (uint)width, Leaf(code));

        internal void NoteText(ArraySegment<byte> text) => Note(0, Leaf(0, text));

        internal void NoteAlign() => Note(AlignMark, 0);

        // Writes what a translator read.
        internal void Replay(PkWriter w, int node)
        {
            for (int i = 0; i < Count(node); i += 2)
            {
                ulong how = Code(Item(node, i));
                w.WriteRawBytes(Text(Item(node, i + 1)));
                if (how == AlignMark)
                {
                    w.Align();
                }
                else
                {
                    w.Code((PkForm)(how >> 8), (int)(how & 255), Code(Item(node, i + 1)));
                }
            }
        }

        private void Note(ulong how, int what)
        {
            Open.Add(Leaf(how));
            Open.Add(what);
        }
    }

    // Something that has a key, which is compared as it was sent.
    internal class PkKeyed : IEquatable<PkKeyed>
    {
        internal ulong KeyCode { get; set; }

        internal ArraySegment<byte> KeyText { get; set; }

        public bool Equals(PkKeyed? other) => other?.KeyCode == KeyCode && PkValues.Compare(KeyText, other.KeyText) == 0;

        public override bool Equals(object? obj) => Equals(obj as PkKeyed);

        public override int GetHashCode() => Hash(KeyCode, KeyText);

        internal static int Hash(ulong code, ArraySegment<byte> text)
        {
            int hash = HashCode.Combine(code & uint.MaxValue, code >> 32);
            for (int i = 0; i < text.Count; i++)
            {
                hash = HashCode.Combine(hash, text[i]);
            }
            return hash;
        }
    }
}

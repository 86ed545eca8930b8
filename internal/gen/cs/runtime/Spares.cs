using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // Objects that can stand in for each other, and how to make another.
    internal sealed class PkKind<T>
    {
        internal PkKind(Func<T> make) => Make = make;

        internal Func<T> Make { get; }
    }

    // The parts that one value once had, so that it can grow again without garbage.
    internal sealed class PkSpares
    {
        private readonly Dictionary<object, object> lists = new Dictionary<object, object>();

        internal List<T> Of<T>(PkKind<T> kind)
        {
            if (!lists.TryGetValue(kind, out var list))
            {
                list = new List<T>();
                lists[kind] = list;
            }
            return (List<T>)list;
        }

        internal T Take<T>(PkKind<T> kind)
        {
            var list = Of(kind);
            if (list.Count == 0)
            {
                return kind.Make();
            }
            var spare = list[list.Count - 1];
            list.RemoveAt(list.Count - 1);
            return spare;
        }
    }

    // Turns bytes into strings. To make no garbage, it returns the old string if that is equal,
    // or else an equal string from a small cache. The cache has Sets of Ways strings each.
    internal sealed class PkStrings
    {
        private const int Sets = 256, Ways = 4, LongestKept = 256;

        [ThreadStatic]
        private static PkStrings? own;

        private readonly string?[] recent = new string?[Sets * Ways];
        private char[] chars = new char[LongestKept];

        internal static string Decode(byte[] data, int start, int size, string old)
        {
            if (size == 0)
            {
                return "";
            }
            own ??= new PkStrings();
            return own.Find(data, start, size, old);
        }

        private string Find(byte[] data, int start, int size, string old)
        {
            if (chars.Length < size)
            {
                chars = new char[size];
            }
            int length = System.Text.Encoding.UTF8.GetChars(data, start, size, chars, 0);
            if (Holds(old, length))
            {
                return old;
            }
            if (length > LongestKept)
            {
                return new string(chars, 0, length);
            }
            int hash = 0;
            for (int i = 0; i < length; i++)
            {
                hash = ((hash * 31) + chars[i]) % 65521; // which cannot overflow, even where that is checked
            }
            int first = hash % Sets * Ways;
            for (int i = first; i < first + Ways; i++)
            {
                if (recent[i] is string kept && Holds(kept, length))
                {
                    return kept;
                }
            }
            string text = new string(chars, 0, length);
            Array.Copy(recent, first, recent, first + 1, Ways - 1); // which drops the set's oldest string
            recent[first] = text;
            return text;
        }

        // Says whether text is equal to the first length characters of chars.
        private bool Holds(string? text, int length)
        {
            int same = 0;
            while (text?.Length == length && same < length && text[same] == chars[same])
            {
                same++;
            }
            return same == length;
        }
    }

    // The entries of a map in the order of their keys' bytes.
    internal sealed class PkSorted<TKey, TValue>
        where TKey : notnull
    {
        private static readonly PkKind<PkSorted<TKey, TValue>> Kind = new PkKind<PkSorted<TKey, TValue>>(() => new PkSorted<TKey, TValue>());
        private readonly List<(KeyValuePair<TKey, TValue> Entry, int Start, int End)> items = new List<(KeyValuePair<TKey, TValue>, int, int)>();
        private readonly PkWriter keys = new PkWriter();

        internal KeyValuePair<TKey, TValue> this[int i] => items[i].Entry;

        internal static PkSorted<TKey, TValue> Of(PkWriter w, Dictionary<TKey, TValue> map, Action<PkWriter, TKey> writeKey)
        {
            var sorted = w.Reuse(Kind);
            sorted.keys.Reset();
            foreach (var entry in map)
            {
                int start = sorted.keys.Length;
                writeKey(sorted.keys, entry.Key);
                sorted.keys.Align();
                sorted.items.Add((entry, start, sorted.keys.Length));
            }
            sorted.Sort();
            return sorted;
        }

        internal void Release(PkWriter w)
        {
            items.Clear();
            w.Retire(Kind, this);
        }

        // This is a heap sort, since List.Sort makes garbage on Mono.
        private void Sort()
        {
            for (int i = (items.Count / 2) - 1; i >= 0; i--)
            {
                Sink(i, items.Count);
            }
            for (int end = items.Count - 1; end > 0; end--)
            {
                (items[0], items[end]) = (items[end], items[0]);
                Sink(0, end);
            }
            for (int i = 1; i < items.Count; i++)
            {
                if (Compare(i - 1, i) == 0)
                {
                    throw new PkException(PkErrorKind.Range, "two keys have the same encoding");
                }
            }
        }

        private void Sink(int parent, int end)
        {
            for (int child = (2 * parent) + 1; child < end; child = (2 * parent) + 1)
            {
                if (child + 1 < end && Compare(child, child + 1) < 0)
                {
                    child++; // the greater of the two
                }
                if (Compare(parent, child) >= 0)
                {
                    return;
                }
                (items[parent], items[child]) = (items[child], items[parent]);
                parent = child;
            }
        }

        private int Compare(int a, int b) => PkValues.Compare(keys.Slice(items[a].Start, items[a].End), keys.Slice(items[b].Start, items[b].End));
    }

    // Compares arrays that are keys, or are inside keys, by what they hold.
    internal sealed class PkElements<T> : IEqualityComparer<T[]>
        where T : notnull
    {
        private readonly IEqualityComparer<T> inner;

        internal PkElements(IEqualityComparer<T> inner) => this.inner = inner;

        public bool Equals(T[]? x, T[]? y)
        {
            bool same = x?.Length == y?.Length;
            for (int i = 0; same && i < x?.Length; i++)
            {
                same = inner.Equals(x[i], y![i]);
            }
            return same;
        }

        public int GetHashCode(T[] obj)
        {
            int hash = 0;
            for (int i = 0; i < obj?.Length; i++)
            {
                hash = HashCode.Combine(hash, inner.GetHashCode(obj[i]));
            }
            return hash;
        }
    }
}

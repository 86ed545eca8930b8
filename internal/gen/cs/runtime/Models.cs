using System;
using System.Collections.Generic;

namespace PkRuntime
{
    internal enum PkClueKind { One, Span, Value, ValueBySpan, Trend, Miss }

    // A canonical prefix code.
    internal sealed class PkPrefixCode
    {
        private const int MaxLength = 15;
        private readonly int[] counts = new int[MaxLength + 1]; // of the words of each length
        private readonly byte[] symbols; // in the order of their words

        // Each byte has the lengths of two words.
        internal PkPrefixCode(ArraySegment<byte> lengths)
        {
            symbols = new byte[2 * lengths.Count];
            int sorted = 0, sum = 0;
            for (int length = 1; length <= MaxLength; length++)
            {
                for (int symbol = 0; symbol < symbols.Length; symbol++)
                {
                    if (((lengths[symbol / 2] >> (symbol % 2 * 4)) & 15) == length)
                    {
                        symbols[sorted] = (byte)symbol;
                        sorted++;
                        counts[length]++;
                        sum += 1 << (MaxLength - length);
                    }
                }
            }
            if (sorted != symbols.Length || sum != 1 << MaxLength)
            {
                throw PkException.Invalid("the lengths are not those of a complete prefix code");
            }
        }

        internal int Symbols => symbols.Length;

        // Since the code is complete, any bits start with some word.
        internal int Read(PkLeads leads)
        {
            int place = 0; // where the bits so far stand among the words of that length, and those that are longer
            int shorter = 0;
            for (int length = 1; ; length++)
            {
                place = (2 * place) + (leads.NextBit() ? 1 : 0);
                if (place < counts[length])
                {
                    return symbols[shorter + place];
                }
                place -= counts[length];
                shorter += counts[length];
            }
        }
    }

    // How one code is sent. A clue is a number that both ends know by the time that the code is read.
    internal sealed class PkRule
    {
        internal PkRule(PkReader r, int width, int mark, int marks)
        {
            Width = width;
            Flip = (uint)PkModel.ReadWithin(r, 0, (1L << width) - 1);
            Zero = (uint)PkModel.ReadWithin(r, 0, (1L << width) - 1);
            Guess = ReadClue(r, mark, marks);
            Weight = unchecked((short)r.Bytes(16));
            Shift = (int)r.Bytes(8);
            if (Shift > 40)
            {
                throw PkException.Invalid("a rule's shift is more than 40");
            }
            Context = ReadClue(r, mark, marks);
            Cuts = new long[PkModel.ReadWithin(r, 0, 5)];
            for (int i = 0; i < Cuts.Length; i++)
            {
                Cuts[i] = PkModel.ReadWithin(r, 0, uint.MaxValue);
            }
            int count = width > 1 ? Cuts.Length + 1 : 0;
            Tables = new PkPrefixCode[PkModel.ReadWithin(r, count, count)];
            for (int i = 0; i < count; i++)
            {
                Tables[i] = new PkPrefixCode(r.Take((ulong)PkModel.ReadWithin(r, width, width)));
            }
        }

        internal int Width { get; }
        internal uint Flip { get; }
        internal uint Zero { get; }
        internal (PkClueKind Kind, int Mark) Guess { get; }
        internal int Weight { get; }
        internal int Shift { get; }
        internal (PkClueKind Kind, int Mark) Context { get; }
        internal long[] Cuts { get; }
        internal PkPrefixCode[] Tables { get; }

        private static (PkClueKind Kind, int Mark) ReadClue(PkReader r, int ownMark, int marks)
        {
            var kind = (PkClueKind)r.Bytes(8);
            if (kind > PkClueKind.Miss)
            {
                throw PkException.Invalid("a rule has an input of no known kind");
            }
            return (kind, (int)PkModel.ReadWithin(r, 0, (kind == PkClueKind.Miss ? ownMark : marks) - 1));
        }
    }

    // What a model knows of one form. With no rules, the form has no learned patches.
    internal sealed class PkFormRules
    {
        internal PkFormRules(PkReader r, int[] widths, int maxMasks)
        {
            int maskSize = (widths.Length + 7) / 8;
            Masks = new List<int>[PkModel.ReadWithin(r, 0, maxMasks)];
            for (int i = 0; i < Masks.Length; i++)
            {
                PkModel.ReadWithin(r, maskSize, maskSize);
                Masks[i] = ReadMarks(r, widths.Length, new List<int>());
                r.Align(); // which refuses a bit past the last mark
            }
            ulong count = r.Uvarint();
            if (count != (ulong)widths.Length && (count > 0 || Masks.Length > 0))
            {
                throw PkException.Invalid("the model does not have one rule for each mark");
            }
            Rules = new PkRule[count];
            for (int mark = 0; mark < Rules.Length; mark++)
            {
                Rules[mark] = new PkRule(r, widths[mark], mark, widths.Length);
            }
        }

        // The marks of each common mask.
        internal List<int>[] Masks { get; }

        internal PkRule[] Rules { get; }

        // Reads a bit for each mark, and returns marked with just the marks that are set.
        internal static List<int> ReadMarks(IPkBits bits, int marks, List<int> marked)
        {
            marked.Clear();
            for (int mark = 0; mark < marks; mark++)
            {
                if (bits.NextBit())
                {
                    marked.Add(mark);
                }
            }
            return marked;
        }
    }

    // The model of a world that learns, all of which has been checked. docs/formats/learned-worlds.md in pk gives its bytes.
    internal sealed class PkModel
    {
        // What an entry of a packet can be.
        internal const int Removal = 0, Whole = 1, Ordinary = 2, AnyMask = 3, FirstCommonMask = 4;

        internal PkModel(uint id, PkReader r, PkEntityForm[] forms)
        {
            if (r.Remaining > 64000)
            {
                throw new PkException(PkErrorKind.Limit, "a model has 64,000 bytes at most");
            }
            if (Fnv1a(r.Rest) != id)
            {
                throw PkException.Invalid("the model's data does not match its ID");
            }
            Id = id;
            Leads = new PkPrefixCode(r.Take((ulong)ReadWithin(r, 2, 128)));
            Forms = new PkFormRules[ReadWithin(r, forms.Length, forms.Length)];
            for (int i = 0; i < forms.Length; i++)
            {
                Forms[i] = new PkFormRules(r, forms[i].Widths, Leads.Symbols - FirstCommonMask);
            }
            r.Finish();
        }

        internal uint Id { get; }

        internal PkPrefixCode Leads { get; }

        internal PkFormRules[] Forms { get; }

        // Reads a uvarint.
        internal static long ReadWithin(PkReader r, long least, long most)
        {
            ulong value = r.Uvarint();
            if (value > long.MaxValue || (long)value < least || (long)value > most)
            {
                throw PkException.Invalid(FormattableString.Invariant($"the model has {value} where it needs {least} to {most}"));
            }
            return (long)value;
        }

        private static uint Fnv1a(ArraySegment<byte> data)
        {
            uint hash = 2166136261;
            foreach (byte b in data)
            {
                hash = unchecked((hash ^ b) * 16777619);
            }
            return hash;
        }
    }

    // Turns the misses of one learned patch into codes.
    internal sealed class PkGuesser
    {
        private const long Unit = 16; // Clues are in sixteenths.
        private const long MaxClue = 1L << 36;
        private readonly long[] misses;
        private PkRule[] rules = Array.Empty<PkRule>();
        private uint[] older = Array.Empty<uint>(), baseline = Array.Empty<uint>();
        private long span, gap;

        internal PkGuesser(int maxMarks)
        {
            misses = new long[maxMarks];
            Codes = new uint[maxMarks];
        }

        // The codes of the new state, by mark.
        internal uint[] Codes { get; }

        internal void Read(PkLeads leads, PkRule[] formRules, List<int> marked, PkPastState olderState, PkPastState baseState, uint tick)
        {
            rules = formRules;
            older = olderState.Codes;
            baseline = baseState.Codes;
            span = TicksBetween(baseState.Tick, tick);
            gap = TicksBetween(olderState.Tick, baseState.Tick);
            Array.Clear(misses, 0, rules.Length);
            Array.Copy(baseline, Codes, rules.Length);
            foreach (int mark in marked)
            {
                // A bit flips, and the mark of a patch stays 0.
                int width = rules[mark].Width;
                Codes[mark] = width > 1 ? ReadCode(leads, mark) : baseline[mark] ^ (uint)width;
            }
        }

        private static long TicksBetween(uint earlier, uint later) => Math.Min(Math.Max(unchecked(later - earlier), 1), 64);

        // Returns the low width bits of value, as a signed number.
        private static long Wrap(long value, int width) => (value << (64 - width)) >> (64 - width);

        private static long ReadMiss(PkLeads leads, PkPrefixCode table)
        {
            int symbol = table.Read(leads);
            if (symbol == 0)
            {
                return 0;
            }
            int lowBits = (symbol - 1) / 2;
            long miss = 1L << lowBits;
            for (int i = 0; i < lowBits; i++)
            {
                miss |= (leads.NextBit() ? 1L : 0) << i;
            }
            return symbol % 2 == 1 ? -miss : miss;
        }

        private uint ReadCode(PkLeads leads, int mark)
        {
            var rule = rules[mark];
            long magnitude = Math.Abs(Clue(rule.Context)) / Unit;
            int table = 0;
            foreach (long cut in rule.Cuts)
            {
                table += magnitude >= cut ? 1 : 0;
            }
            long guess = ((Clue(rule.Guess) * rule.Weight) + (8L << rule.Shift)) >> (rule.Shift + 4);
            misses[mark] = Wrap(ReadMiss(leads, rule.Tables[table]), rule.Width);
            return (uint)((baseline[mark] + guess + misses[mark]) & ((1L << rule.Width) - 1));
        }

        private long Clue((PkClueKind Kind, int Mark) clue)
        {
            int mark = clue.Mark;
            long value = clue.Kind switch
            {
                PkClueKind.One => Unit,
                PkClueKind.Span => Unit * span,
                PkClueKind.Value => Unit * ValueOf(mark),
                PkClueKind.ValueBySpan => Unit * ValueOf(mark) * span,
                PkClueKind.Trend => Unit * Wrap((long)baseline[mark] - older[mark], rules[mark].Width) * span / gap,
                _ => Unit * misses[mark],
            };
            return Math.Min(Math.Max(value, -MaxClue), MaxClue);
        }

        private long ValueOf(int mark) => (long)(baseline[mark] ^ rules[mark].Flip) - rules[mark].Zero;
    }
}

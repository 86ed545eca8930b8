using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // One shape that an entity can have: a case of its union, or else the entity itself.
    internal sealed class PkEntityForm
    {
        internal PkEntityForm(int[] widths, PkPart root)
        {
            Widths = widths;
            Root = root;
        }

        // Of the code of each mark. It is 0 for the mark of a patch.
        internal int[] Widths { get; }

        internal PkPart Root { get; }
    }

    // A field at a fixed place in a form. The marks from First up to End are its own, and then those of Inner.
    internal sealed class PkPart
    {
        internal int First { get; set; }
        internal int End { get; set; }
        internal bool HasPatch { get; set; } // mark First stands for its ordinary patch
        internal int Codes { get; set; } // how many of its last marks are its codes
        internal bool Widened { get; set; } // it is a float32 of Go's that is sent as a float64
        internal bool Indirect { get; set; } // it is a pointer or a union
        internal PkPart[]? Inner { get; set; } // its fields, elements, cases or target
    }

    // An entity's type, in its forms. It takes the codes out of a state, and builds a state from
    // its base, the marks and the new codes of a learned patch, and the rest of that patch.
    internal sealed class PkDivided
    {
        private readonly PkCodes codes;
        private readonly PkTree tree;
        private readonly PkShape? union; // the entity, if it is one

        // These are of the state in hand.
        private int[] widths = Array.Empty<int>();
        private uint[] numbers = Array.Empty<uint>(); // its codes, by mark
        private List<int> marked = new List<int>();
        private int reached; // how many of marked have been applied; one that is passed over holds up all later ones

        internal PkDivided(PkCodes codes, PkEntityForm[] forms)
        {
            this.codes = codes;
            tree = codes.Tree;
            Forms = forms;
            var entity = codes.shapes[codes.Root.Shape];
            union = entity.Kind == PkShapeKind.Union ? entity : null;
            foreach (var form in forms)
            {
                MaxMarks = Math.Max(MaxMarks, form.Widths.Length);
            }
        }

        internal PkEntityForm[] Forms { get; }

        internal int MaxMarks { get; }

        private int NextMark => reached < marked.Count ? marked[reached] : int.MaxValue;

        // Sets the form and the codes of a state from its node, which is not nil.
        internal void Describe(PkPastState state, int node)
        {
            state.Form = union is null ? 0 : CaseOf(union, node);
            widths = Forms[state.Form].Widths;
            numbers = state.Codes;
            Array.Clear(numbers, 0, widths.Length);
            Collect(Forms[state.Form].Root, PlaceOfForm(state.Form), ValueOfForm(node));
        }

        internal int Rebuild(PkReader r, int form, int old, List<int> marks, uint[] newCodes)
        {
            widths = Forms[form].Widths;
            numbers = newCodes;
            marked = marks;
            reached = 0;
            int value = Rebuild(r, Forms[form].Root, PlaceOfForm(form), ValueOfForm(old));
            if (reached < marked.Count)
            {
                throw PkException.Invalid("the patch changes a field that one of its states lacks");
            }
            return union is null ? value : Holding(old, value);
        }

        // All the elements of an array have one place.
        private static PkPlace InnerPlace(PkShape shape, int index) => shape.Places[Math.Min(index, shape.Places.Length - 1)];

        private PkPlace PlaceOfForm(int form) => union?.Places[form] ?? codes.Root;

        private int ValueOfForm(int node) => union is null ? node : tree.Item(node, 0);

        // Returns the index of the case that a union holds, or 0 for the target of a pointer.
        private int CaseOf(PkShape shape, int node) => shape.List is null ? 0 : Array.IndexOf(shape.List, tree.Code(node));

        // Returns a pointer or a union like old, which holds value.
        private int Holding(int old, int value)
        {
            tree.Open.Add(value);
            return tree.Close(tree.Open.Count - 1, tree.Code(old));
        }

        private void Collect(PkPart part, PkPlace place, int node)
        {
            ulong code = tree.Code(node);
            for (int mark = part.End - part.Codes; mark < part.End; mark++)
            {
                numbers[mark] = (uint)(code & ((1UL << widths[mark]) - 1));
                code >>= widths[mark];
            }
            if (part.Inner is null)
            {
                return;
            }
            var shape = codes.shapes[place.Shape];
            for (int i = 0, count = tree.Count(node); i < count; i++)
            {
                int index = part.Indirect ? CaseOf(shape, node) : i;
                Collect(part.Inner[index], InnerPlace(shape, index), tree.Item(node, i));
            }
        }

        // Reports whether mark is the next, and moves past it if so.
        private bool Take(int mark)
        {
            bool isNext = NextMark == mark;
            reached += isNext ? 1 : 0;
            return isNext;
        }

        private int Rebuild(PkReader r, PkPart part, PkPlace place, int old)
        {
            if (NextMark >= part.End)
            {
                return old;
            }
            if (part.HasPatch && Take(part.First))
            {
                codes.used.Clear(); // A refused patch may have left its marks.
                return codes.Patch(r, place, old);
            }
            if (old != 0 && part.Codes > 0)
            {
                return JoinCodes(part);
            }
            if (part.Inner is null || tree.Count(old) == 0)
            {
                return old;
            }
            var shape = codes.shapes[place.Shape];
            if (!part.Indirect)
            {
                return RebuildFields(r, part.Inner, shape, old);
            }
            int index = CaseOf(shape, old);
            return Holding(old, Rebuild(r, part.Inner[index], shape.Places[index], tree.Item(old, 0)));
        }

        private int JoinCodes(PkPart part)
        {
            ulong code = 0;
            for (int mark = part.End - part.Codes, shift = 0; mark < part.End; mark++)
            {
                Take(mark);
                code |= (ulong)numbers[mark] << shift;
                shift += widths[mark];
            }
            if (part.Widened && code != PkCodes.QuietNaN && PkValues.Float64(code) != (float)PkValues.Float64(code))
            {
                throw PkException.Invalid("the float is wider than a float32");
            }
            return tree.Leaf(code);
        }

        // Goes through a struct or an array.
        private int RebuildFields(PkReader r, PkPart[] parts, PkShape shape, int old)
        {
            int first = tree.Open.Count;
            for (int i = 0; i < parts.Length; i++)
            {
                var place = InnerPlace(shape, i);
                bool wasDue = codes.IsDue(shape, old, 0, place);
                bool isDue = codes.IsDue(shape, 0, first, place); // this is last, so that a counted length is the new one
                int field = 0;
                if (isDue)
                {
                    field = wasDue ? Rebuild(r, parts[i], place, tree.Item(old, i)) : codes.Get(r, place);
                }
                tree.Open.Add(field);
            }
            return tree.Close(first);
        }
    }
}

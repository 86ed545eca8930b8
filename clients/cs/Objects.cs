using System.Collections.Generic;
using System.Linq;

namespace Corpus
{
    public sealed class RoughList
    {
        public List<byte> Levels { get; } = new List<byte>();
    }

    // The translator halves each level, so an exact copy needs the game's own method.
    internal static partial class Translators
    {
        internal static partial void WriteRoughList(PkWriter writer, RoughList value) => writer.WriteBytes(value.Levels.Select(level => (byte)(level / 2)).ToArray());

        internal static partial RoughList ReadRoughList(PkReader reader, RoughList old)
        {
            old.Levels.Clear();
            old.Levels.AddRange(reader.ReadBytes());
            return old;
        }

        static partial void CopyRoughList(RoughList source, ref RoughList copy, ref bool isCopied)
        {
            copy.Levels.Clear();
            copy.Levels.AddRange(source.Levels);
            isCopied = true;
        }
    }

    internal static class Objects
    {
        private static void Main()
        {
            CopiesAreExactAndApart();
            SharedObjectsAreParted();
            UnionsCopyTheirCases();
            DepthIsLimited();
        }

        private static void CopiesAreExactAndApart()
        {
            var replay = new Replay { Clone = true, Speed = 7.25f }; // a speed that its tag refuses
            replay.Anonymous.Bytes = new byte[] { 1, 2 };
            var clone = replay.Clone();
            var anonymous = replay.Anonymous.Clone();
            var copy = new Replay { CopyFrom = true };
            var ownTree = copy.Tree;
            copy.CopyFrom(replay);
            copy.CopyFrom(copy);
            Check.Same(new[] { replay, replay }, new[] { clone, copy });
            Check.That(ReferenceEquals(ownTree, copy.Tree), "CopyFrom did not reuse an object");

            replay.Anonymous.Bytes[0] = 9;
            Check.Same("111", $"{clone.Anonymous.Bytes[0]}{copy.Anonymous.Bytes[0]}{anonymous.Bytes[0]}");
            Check.Refused(() => copy.CopyFrom(null!));
        }

        // A game may have assigned one message's fields to another before it copies.
        private static void SharedObjectsAreParted()
        {
            var torch = new ThingTorch { Value = { Id = "a" } };
            var source = new Replay { Thing = torch, Things = new PkBox<Thing?>(new ThingCrate()), Levels = { Levels = { 3 } } };
            source.Anonymous.Bytes = new byte[] { 1 };
            source.Forest["leaf"] = new Tree();
            source.Tree.Children.Add(new Tree());
            var copy = new Replay { Thing = torch, Things = source.Things, Levels = source.Levels };
            copy.Anonymous.Bytes = source.Anonymous.Bytes;
            copy.Forest = source.Forest;
            copy.Tree.Children = source.Tree.Children;
            string before = Tokens.Spell(source);

            copy.CopyFrom(source);
            Check.Same(before, Tokens.Spell(source));
            Check.Same(before, Tokens.Spell(copy));

            torch.Value.Id = "b";
            source.Things.Value = null;
            source.Levels.Levels.Clear();
            source.Anonymous.Bytes[0] = 9;
            source.Forest.Clear();
            source.Tree.Children.Clear();
            Check.Same(before, Tokens.Spell(copy));
        }

        private static void UnionsCopyTheirCases()
        {
            var torch = new ThingTorch { Value = { Id = "a" } };
            ThingTorch clone = torch.Clone();
            Thing asUnion = ((Thing)torch).Clone();
            var copy = new ThingTorch();
            copy.CopyFrom(torch);
            torch.Value.Id = "b";
            Check.Same("aaa", clone.Value.Id + ((ThingTorch)asUnion).Value.Id + copy.Value.Id);
        }

        private static void DepthIsLimited()
        {
            static byte[] Nested(int levels) => Enumerable.Repeat((byte)1, levels - 1).Append((byte)0).ToArray();

            Check.That(new Tree().TryDecode(Nested(128)), "128 levels were refused");
            Check.That(!new Tree().TryDecode(Nested(129), out var error) && error.Kind == PkErrorKind.Limit, "129 levels were not refused");
            PkLimits.MaxDepth = 129;
            Check.That(new Tree().TryDecode(Nested(129)), "MaxDepth was ignored");

            var loop = new Tree();
            loop.Children.Add(loop);
            Check.Refused(() => loop.Clone());
        }
    }
}

using System.Linq;

namespace Corpus
{
    internal static class Objects
    {
        private static void Main()
        {
            CopiesAreExactAndApart();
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

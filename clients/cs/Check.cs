using System;

namespace Corpus
{
    internal static class Check
    {
        public static void That(bool holds, string what)
        {
            if (!holds)
            {
                throw new InvalidOperationException(what);
            }
        }

        public static void Same(object? want, object? got) => That(Tokens.Spell(want) == Tokens.Spell(got), $"want {Tokens.Spell(want)}\n got {Tokens.Spell(got)}");

        public static void Refused(Action work)
        {
            try
            {
                work();
            }
            catch (PkException error)
            {
                That(error.Path.Length > 0 && error.InnerException is null, error.ToString());
                return;
            }
            That(false, "it was not refused");
        }

        // Requires that work, which may take some rounds to settle, then allocates nothing.
        public static void Steady(string what, Action work)
        {
            long garbage = -GC.GetAllocatedBytesForCurrentThread();
            GC.KeepAlive(new byte[100]);
            garbage += GC.GetAllocatedBytesForCurrentThread();
            That(garbage > 0, "this runtime does not count allocations");
            for (int round = 0; round < 500 && garbage > 0; round++)
            {
                garbage = -GC.GetAllocatedBytesForCurrentThread();
                work();
                garbage += GC.GetAllocatedBytesForCurrentThread();
            }
            That(garbage == 0, $"{what} still allocates {garbage} bytes");
        }
    }
}

// The C# half of docs/bulk.md.
using System;
using System.IO;
using System.IO.Compression;

namespace Bulk
{
    internal static class Program
    {
        private static Level ReadLevel(Stream packed)
        {
            using var inflater = new DeflateStream(packed, CompressionMode.Decompress);
            using var message = new MemoryStream();
            inflater.CopyTo(message);
            var level = new Level();
            level.Decode(message.ToArray());
            return level;
        }

        private static void Main()
        {
            foreach (Tile t in ReadLevel(File.OpenRead("level.bin")).Tiles)
            {
                Console.Write(FormattableString.Invariant($"{(t.Blocked ? 1 : 0)} {t.Ground} {t.Overlay} {t.Object} {t.Roof} {t.Trigger}\n"));
            }
        }
    }
}

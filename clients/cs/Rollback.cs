using System;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;

namespace Rpg
{
    // Plays four builds of a game's client at once. rollback_test.go says what each prints.
    internal static class Program
    {
        private static void Main(string[] args)
        {
            int port = int.Parse(args[0].Split(':')[1], CultureInfo.InvariantCulture);
            int heroes = int.Parse(args[1], CultureInfo.InvariantCulture);
            var builds = new Func<byte, int, int, string>[] { Build1.Player.Play, Build2.Player.Play, Build3.Player.Play, Build4.Player.Play };
            var lines = builds.Select((play, i) => Task.Factory.StartNew(() => play((byte)(31 + i), port, heroes), TaskCreationOptions.LongRunning));
            Console.WriteLine(string.Join("\n", Task.WhenAll(lines).Result));
        }
    }
}

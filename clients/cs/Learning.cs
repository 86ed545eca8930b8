using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Corpus;

namespace Rink
{
    // Plays in a world that learns, at a server of each version.
    internal sealed class Player
    {
        private readonly RinkConnection c;
        private readonly PkLearningWorld<byte, Skater> world;
        private readonly HashSet<uint> models = new HashSet<uint>();
        private int packets;

        private Player(RinkConnection connection)
        {
            c = connection;
            world = c.ReceiveSkaters(); // before the version is known
            world.Added += CheckSkater;
            world.Changed += CheckSkater;
            world.Applied += _ =>
            {
                packets++;
                models.Add(world.Model);
            };
            c.Disconnected += (reason, error) => throw new InvalidOperationException(reason, error);
        }

        private int ModelsUsed => models.Count(id => id != 0);

        private static void Main(string[] ports)
        {
            foreach (string port in ports)
            {
                var transport = PkTransport.Tcp("127.0.0.1", int.Parse(port, CultureInfo.InvariantCulture));
                using var connection = new RinkConnection(transport, new PkOptions { Timeout = TimeSpan.FromMinutes(1) });
                Console.Write(new Player(connection).Play() + "\n");
            }
        }

        private string Play()
        {
            PollUntil(() => c.Stats.Datagrams && TallyRides());
            foreach (int zone in new[] { 0, 1 })
            {
                c.SendOrder(zone == 0 ? "start" : "travel");
                PollUntil(() => world.Entities.Count > 0 && world.Entities.Values.All(skater => skater.Zone == zone));
                c.SendOrder("learn");
                PollUntil(() => c.Version < 2 || ModelsUsed > zone);
                AwaitMorePackets();
            }

            c.SendOrder("rest");
            var silence = Stopwatch.StartNew();
            world.Applied += _ => silence.Restart();
            PollUntil(() => silence.ElapsedMilliseconds > 500);
            c.SendOrder("start");
            AwaitMorePackets();
            CloseWithRider();
            return FormattableString.Invariant($"version {c.Version} used {ModelsUsed} models");
        }

        private void CheckSkater(byte id, Skater s) => Check.Same(new[] { s.Age * (id + s.Zone) % 65536, c.Version < 3 ? 0 : s.Age / 8 % 256 }, new int[] { s.X, s.Lap });

        // Reports whether a tally leaves with the next nod, and not before. A thread that is held up may see otherwise.
        private bool TallyRides()
        {
            long nodAlone = SentBy(c.SendNod);
            return SentBy(c.SendTally) == 0 && SentBy(c.SendNod) == nodAlone + 2;
        }

        // A tally that still waits leaves before the close, and none is taken after it.
        private void CloseWithRider()
        {
            const int BytesOfClose = 3;
            long before = c.Stats.BytesSent;
            c.SendTally(0);
            c.Close();
            Check.That(c.Stats.BytesSent - before > BytesOfClose, "the close left a rider behind");
            Check.That(!c.SendTally(0), "a rider was taken after the close");
        }

        private long SentBy(Func<byte, bool> send)
        {
            long before = c.Stats.BytesSent;
            send(0);
            c.Flush();
            return c.Stats.BytesSent - before;
        }

        private void AwaitMorePackets()
        {
            int wanted = packets + 40;
            PollUntil(() => packets >= wanted);
        }

        private void PollUntil(Func<bool> isDone)
        {
            for (var clock = Stopwatch.StartNew(); !isDone(); Thread.Sleep(2))
            {
                Check.That(clock.Elapsed < TimeSpan.FromMinutes(2), "waited too long");
                c.Poll();
            }
        }
    }
}

using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Corpus
{
    // Applies the same ticks as ordinary and as learned packets, and prints the ratio of their best times.
    internal static class Program
    {
        private const int Lap = 50; // packets, which are timed together

        private static void Main(string[] args)
        {
            var model = Read<ReplicaModel>("model.txt")[0];
            var (ordinary, learned) = (Read<ReplicaPacketRunner>("ordinary.txt"), Read<ReplicaPacketRunner>("learned.txt"));
            long bestOrdinary = long.MaxValue, bestLearned = long.MaxValue;
            for (int round = 0; round < int.Parse(args[0], CultureInfo.InvariantCulture); round++)
            {
                var (plain, learning) = (PkCodecs.NewJoggerWorld(), PkCodecs.NewRunnerWorld());
                learning.Use(model.Fingerprint, model.Id, model.Data);
                long leastGarbage = long.MaxValue;
                for (int first = 0; first < ordinary.Length; first += Lap)
                {
                    bestOrdinary = Math.Min(bestOrdinary, Time(plain, ordinary, first));
                    long before = GC.GetAllocatedBytesForCurrentThread();
                    bestLearned = Math.Min(bestLearned, Time(learning, learned, first));
                    leastGarbage = Math.Min(leastGarbage, GC.GetAllocatedBytesForCurrentThread() - before);
                }
                Check.Same(0L, leastGarbage);
                Check.Same(model.Id, learning.Model);
                Check.Same(plain.Entities.Values.Select(e => e.Encode()).ToList(), learning.Entities.Values.Select(e => e.Encode()).ToList());
            }
            RequireHandlersDoNoHarm(model, learned);
            Console.WriteLine(((double)bestLearned / bestOrdinary).ToString(CultureInfo.InvariantCulture));
        }

        // A game may take its next packet from within Applied, or have a handler that throws.
        private static void RequireHandlersDoNoHarm(ReplicaModel model, ReplicaPacketRunner[] packets)
        {
            var (calm, busy) = (PkCodecs.NewRunnerWorld(), PkCodecs.NewRunnerWorld());
            calm.Use(model.Fingerprint, model.Id, model.Data);
            busy.Use(model.Fingerprint, model.Id, model.Data);
            int next = 0;
            void ReceiveNext()
            {
                var p = packets[next];
                next++;
                calm.Receive(p.Sender, p.Seq, p.Back, p.Coding, p.Tick, p.Data);
                busy.Receive(p.Sender, p.Seq, p.Back, p.Coding, p.Tick, p.Data);
            }
            busy.Applied += _ =>
            {
                Check.Same(calm.Model, busy.Model);
                if (next % 4 == 1)
                {
                    ReceiveNext();
                }
                else if (next % 4 == 3)
                {
                    throw new TimeoutException();
                }
            };
            while (next < Lap)
            {
                try
                {
                    ReceiveNext();
                }
                catch (TimeoutException)
                {
                }
                Check.Same(calm.Entities.Values.Select(e => e.Encode()).ToList(), busy.Entities.Values.Select(e => e.Encode()).ToList());
            }
            Check.Same(model.Id, busy.Model);
        }

        private static T[] Read<T>(string file)
            where T : PkMessage<T>, new()
        {
            return File.ReadAllLines(file).Select(line =>
            {
                var message = new T();
                message.Decode(new Tokens("x" + line).Bytes());
                return message;
            }).ToArray();
        }

        private static long Time<T>(PkWorld<ushort, T> world, ReplicaPacketRunner[] packets, int first)
        {
            long start = Stopwatch.GetTimestamp();
            foreach (var p in packets.AsSpan(first, Lap))
            {
                world.Receive(p.Sender, p.Seq, p.Back, p.Coding, p.Tick, p.Data);
            }
            return Stopwatch.GetTimestamp() - start;
        }
    }
}

using System;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Corpus
{
    internal static class Stalls
    {
        // A server that never answers must not end a connection that has no time limit.
        private static void Main()
        {
            var listener = new TcpListener(IPAddress.Loopback, 0);
            listener.Start();
            var transport = PkTransport.Tcp("127.0.0.1", ((IPEndPoint)listener.LocalEndpoint).Port);
            using var connection = new CorpusConnection(transport, new PkOptions { Timeout = Timeout.InfiniteTimeSpan });
            connection.Poll();
            Console.WriteLine(connection.Status);
            Console.WriteLine($"{CountReportsWithLargeDatagrams(false)} {CountReportsWithLargeDatagrams(true)}");
            Console.WriteLine($"{WindowAt(50)} {WindowAt(500)} {WindowAt(50000)}");
        }

        // The link carries rate bytes a millisecond, with a round trip of 80 ms. A queue has made that 200.
        private static long WindowAt(ulong rate)
        {
            var flight = new PkFlight();
            flight.MeasureWindow(TimeSpan.FromMilliseconds(80), 0, 1 << 20);
            return flight.MeasureWindow(TimeSpan.FromMilliseconds(200), 200 * rate, 1 << 20);
        }

        // Plays an hour of reports on a path that loses large datagrams, and may mend after ten seconds.
        private static int CountReportsWithLargeDatagrams(bool mends)
        {
            var path = new PkPath();
            ulong arrived = 0;
            int count = 0;
            for (int report = 0; report < 7200; report++)
            {
                var now = TimeSpan.FromSeconds(report / 2.0);
                path.Add(now, 20);
                arrived++;
                if (!path.LosesLarge)
                {
                    path.Add(now, 1000);
                    arrived += mends && report >= 20 ? 1UL : 0;
                    count++;
                }
                path.Count(arrived);
                path.Report(now, path.Sent, path.SentLarge);
            }
            return count;
        }
    }
}

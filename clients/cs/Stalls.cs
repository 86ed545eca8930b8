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
        }
    }
}

using System;
using System.Globalization;
using System.Threading;

namespace Odd
{
    // Attaches receivers to pipes that the server's version may lack, and prints that version.
    internal static class Program
    {
        private static void Main(string[] args)
        {
            var transport = PkTransport.Tcp("127.0.0.1", int.Parse(args[0], CultureInfo.InvariantCulture));
            using var c = new OddConnection(transport, new PkOptions { Timeout = TimeSpan.FromMinutes(1) });
            c.ReceiveLatecomers();
            c.ReceiveFossils();
            c.ReceiveThings();
            c.ReceiveWisps();
            c.Connected += () => c.Close();

            // The event of the pipe "version" hides the property.
            c.Disconnected += (_, error) => Console.WriteLine(error is null ? ((PkConnection)c).Version : throw error);

            // The input ends once the server has finished the handshake.
            Console.In.ReadToEnd();
            while (c.Status != PkStatus.Closed)
            {
                c.Poll();
                Thread.Sleep(10);
            }
        }
    }
}

using System;
using System.Globalization;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Common;

namespace Corpus
{
    // Prints how each call of pipecalls_test.go ends.
    internal static class PipeCalls
    {
        private static int reported;

        private static void Main(string[] args)
        {
            Console.OutputEncoding = new UTF8Encoding(false);
            using (var connection = Dial(args[0]))
            {
                PlayWithServer(connection);
            }

            Console.WriteLine("script");
            using (var connection = Dial(args[1]))
            {
                Buy(connection, 3, 0, 101, 4, 5, 6, 7);
                Show(connection, connection.CallEchoAsync(""));
                Buy(connection, 9);
            }

            var disposed = Dial(args[0]);
            var abandoned = disposed.CallWaitAsync(true);
            disposed.Dispose();
            if (!abandoned.IsFaulted)
            {
                throw new InvalidOperationException("Dispose left a call waiting");
            }
        }

        private static void PlayWithServer(CorpusConnection c)
        {
            Buy(c, 3, 0, 101, 102);
            Show(c, c.CallAbsentAsync(new AbsentMessage()));
            foreach (string text in "abcd abcde abcdefgh abcdefghi".Split(' '))
            {
                Show(c, c.CallEchoAsync(text));
            }

            // The second reply must not reuse the object of the first.
            var bid = c.CallFlipAsync(true);
            var none = c.CallFlipAsync(false);
            PollUntil(c, () => none.IsCompleted);
            Show(c, bid, reply => reply!.Level);
            Show(c, none, reply => reply is null ? "nil" : "a bid");
            Show(c, c.CallQuizAsync(true));
            Console.WriteLine($"reported {reported}");

            // The server runs three slow handlers, and these never return.
            c.CallTimeout = TimeSpan.FromMilliseconds(1);
            Show(c, c.CallWaitAsync(true));
            c.CallTimeout = Timeout.InfiniteTimeSpan;
            Show(c, c.CallWaitAsync(true, new CancellationToken(true)));
            using var source = new CancellationTokenSource();
            var cancelled = c.CallWaitAsync(true, source.Token);
            source.CancelAfter(1); // on another thread
            Show(c, cancelled);
            var endless = c.CallWaitAsync(true);
            Show(c, c.CallWaitAsync(true));

            var closing = c.CallBuyAsync(new Order { Count = 103 });
            Buy(c, 1);
            Show(c, closing);
            Show(c, endless);
            Buy(c, 1);
        }

        private static CorpusConnection Dial(string address)
        {
            int port = int.Parse(address.Split(':')[1], CultureInfo.InvariantCulture);
            var connection = new CorpusConnection(PkTransport.Tcp("127.0.0.1", port)) { MaxCalls = 2 };
            connection.AnswerAsk(Answer);
            connection.AnswerFailed += (_, _) => reported++;
            PollUntil(connection, () => connection.Status != PkStatus.Connecting);
            return connection;
        }

        private static Task<Bid> Answer(string question) => question switch
        {
            "now" => Task.FromResult(new Bid { Level = 3 }),
            "later" => Task.Delay(1).ContinueWith(_ => new Bid { Level = 5 }, TaskScheduler.Default),
            "never" => new TaskCompletionSource<Bid>().Task,
            "range" => Task.FromResult(new Bid { Level = 101 }),
            "throw" => throw new InvalidOperationException("secret"),
            _ => Task.FromException<Bid>(new PkRefusal(question)),
        };

        private static void PollUntil(PkConnection connection, Func<bool> isDone)
        {
            while (!isDone())
            {
                connection.Poll();
                Thread.Sleep(1);
            }
        }

        private static void Buy(CorpusConnection connection, params byte[] counts)
        {
            foreach (byte count in counts)
            {
                Show(connection, connection.CallBuyAsync(new Order { Count = count }), receipt => receipt.Gold);
            }
        }

        private static void Show<T>(PkConnection connection, Task<T> call, Func<T, object>? part = null)
        {
            var thread = call.ContinueWith(_ => Thread.CurrentThread, CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
            PollUntil(connection, () => thread.IsCompleted);
            if (thread.Result != Thread.CurrentThread)
            {
                throw new InvalidOperationException("a call completed on a thread that does not poll");
            }
            try
            {
                var reply = call.GetAwaiter().GetResult();
                Console.WriteLine(part is null ? reply : part(reply));
            }
            catch (PkException error)
            {
                string detail = error.Kind == PkErrorKind.Remote ? error.Detail : "";
                Console.WriteLine($"{error.Kind.ToString().ToLowerInvariant()} {error.Code} {detail}".Trim());
            }
            catch (TimeoutException)
            {
                Console.WriteLine("timeout");
            }
            catch (OperationCanceledException)
            {
                Console.WriteLine("cancelled");
            }
        }
    }
}

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Net.Http;
using System.Threading;

namespace Corpus
{
    // What a client must do against the live server.
    internal static class Live
    {
        private static void Main(string[] args)
        {
            int[] ports = args.Skip(1).Select(address => int.Parse(address.Split(':')[1], CultureInfo.InvariantCulture)).ToArray();
            var (lossy, blocked, secure, other) = (ports[0], ports[1], ports[2], ports[3]);
            Play(() => PkTransport.Tcp("127.0.0.1", lossy), hasDatagrams: true);
            Play(() => PkTransport.Tcp("127.0.0.1", blocked), hasDatagrams: false);
            Play(() => PkTransport.Tls("127.0.0.1", secure, (_, certificate, _, _) => certificate != null), hasDatagrams: true);
            Play(() => PkTransport.WebSocket(new Uri(args[0].Replace("http", "ws") + "/socket")), hasDatagrams: false);
            var error = Ending(new CorpusConnection(PkTransport.Tcp("127.0.0.1", other))).Error;
            Check.Same(new object[] { PkErrorKind.Mismatch, "the pipe \"pulse\" carries a different type at the server" }, new object?[] { error?.Kind, error?.Message });
            Check.Same(new object[] { PkMismatchReason.LayoutDiffers, "pulse" }, new object?[] { error?.Mismatch?.Reason, error?.Mismatch?.Pipe });
            Check.Same(PkErrorKind.Closed, Ending(new CorpusConnection(PkTransport.Tls("127.0.0.1", secure))).Error?.Kind);
            KeepToThePipes(PkTransport.Tcp("127.0.0.1", blocked));
            EndHonestly(() => PkTransport.Tcp("127.0.0.1", blocked));
            EndHonestly(() => PkTransport.WebSocket(new Uri(args[0].Replace("http", "ws") + "/socket")));
            JoinBeforeTheFirstPoll(args[0], lossy);
            CrossATunnel(ports[4]);
            Call(args[0]);
            var smallStack = new Thread(Refuse, 200_000);
            smallStack.Start();
            smallStack.Join();
        }

        private static void Until(PkConnection c, string what, Func<bool> holds)
        {
            for (long start = Stopwatch.GetTimestamp(); !holds(); Thread.Sleep(2))
            {
                Check.That(Stopwatch.GetTimestamp() - start < 30 * Stopwatch.Frequency, what);
                c.Poll();
            }
        }

        private static (string Reason, PkException? Error) Ending(PkConnection c)
        {
            (string, PkException?)? ending = null;
            c.Disconnected += (reason, error) => ending = (reason, error);
            Until(c, "the end", () => ending != null);
            return ending!.Value;
        }

        private static void Play(Func<IPkTransport> transport, bool hasDatagrams)
        {
            using var c = new CorpusConnection(transport(), new PkOptions { PingInterval = TimeSpan.FromMilliseconds(20) });
            var notes = new List<string>();
            int pulse = 0, boards = 0, added = 0, changed = 0, removed = 0, thread = Environment.CurrentManagedThreadId;
            c.Disconnected += (_, error) => Check.That(error is null, $"{error}");
            c.Note += n => notes.Add(n.Text);
            c.Pulse += n => pulse = n.Text.Length;
            c.ReceiveBoard().Received += board =>
            {
                Check.That(board.Scores.Count == board.Tick % 5 && board.Names["a"] == board.Tick % 7 && thread == Environment.CurrentManagedThreadId, "a wrong board");
                Check.That(board.Scores.Count < 3 || board.Scores[2] == 2 * (board.Tick % 100), "a wrong score");
                board.Scores.Add(1); // which no later state may show
                boards++;
            };
            var world = c.ReceiveMovers();
            world.Added += (key, mover) => added += Verify(key, mover, world.Tick);
            world.Changed += (key, mover) => changed += Verify(key, mover, world.Tick);
            world.Removed += (_, _) => removed++;

            Until(c, "the handshake", () => c.Status == PkStatus.Open);
            var sent = Enumerable.Range(0, 300).Select(n => n == 0 ? "feed" : new string('é', n == 7 ? 100000 : n)).ToList();
            sent.ForEach(text => c.SendNote(new Note { Text = text }));
            Until(c, "the notes", () => notes.Count >= sent.Count);
            Check.Same(sent, notes);
            Until(c, "the path", () => c.Stats.RoundTrip > TimeSpan.Zero && c.Stats.Datagrams == hasDatagrams);
            var note = new Note();
            foreach (int size in new[] { 5000, 10 })
            {
                note.Text = new string('x', size);
                Until(c, "a pulse", () => c.SendPulse(note) && pulse == size);
            }
            Until(c, "the feeds", () => new[] { boards, added, changed, removed }.Min() > 100);
            int goal = 0;
            Func<bool> isFed = () => c.SendPulse(note) && boards >= goal;
            Check.Steady("a connection", () =>
            {
                goal = boards + 45;
                Until(c, "more boards", isFed);
            });
            c.Close("bye ✓");
            Check.Same(("", (PkException?)null), Ending(c));
            Check.That(!c.SendNote(note), "it sent after the end");

            using var kicked = new CorpusConnection(transport());
            kicked.Connected += () => kicked.SendNote(new Note { Text = "kick" });
            kicked.Note += n => notes.Add(n.Text);
            Check.Same((("kicked ✓", (PkException?)null), "kick"), (Ending(kicked), notes.Last()));
        }

        private static CorpusConnection Open(IPkTransport transport, PkOptions? options = null)
        {
            var c = new CorpusConnection(transport, options);
            Until(c, "the handshake", () => c.Status == PkStatus.Open);
            return c;
        }

        private static void KeepToThePipes(IPkTransport streamAlone)
        {
            Check.That(typeof(CorpusConnection).GetMethod("SendGrant") is null && typeof(CorpusConnection).GetEvent("Wish") is null, "a pipe goes the wrong way");
            using var c = Open(streamAlone);
            var got = new List<string>();
            c.Grant += got.Add;
            c.Note += n => got.Add(n.Text);
            c.Pulse += n => got.Add(n.Text);
            Check.Same(PkErrorKind.Limit, Failure(() => c.SendWish("12345678")).Kind);
            c.SendWish("1234567");
            for (int i = 0; i < 2; i++)
            {
                c.SendPulse(new Note { Text = "pulse" });
                c.SendNote(new Note { Text = "note" });
            }
            Until(c, "the echoes", () => got.Count == 5);
            Check.Same("1234567 pulse note pulse note", string.Join(" ", got));

            c.SendNote(new Note { Text = "sink" + new string('x', 100000) });
            c.Flush();
            Check.That(c.Stats.Unconfirmed > 100000, "it was confirmed before a pong");
            Until(c, "the confirmation", () => c.Stats.Unconfirmed < 1000);
        }

        private static void EndHonestly(Func<IPkTransport> transport)
        {
            using var cut = Open(transport());
            cut.SendNote(new Note { Text = "cut" });
            Check.That(Ending(cut).Error != null, "a cut looks like a close");

            using var unheard = Open(transport());
            unheard.SendNote(new Note { Text = "kick" });
            unheard.SendNote(new Note { Text = "my save" });
            var (reason, error) = Ending(unheard);
            Check.Same(("kicked ✓", "the server closed the connection after 1 of 2 reliable messages: kicked ✓"), (reason, error?.Message));

            // The stream ends before the close, as if the link had failed there.
            var real = transport();
            using var unconfirmed = Open(real);
            real.Dispose();
            unconfirmed.Close();
            Check.Same("the server did not confirm the close", Ending(unconfirmed).Error?.Message);
        }

        private static void JoinBeforeTheFirstPoll(string url, int port)
        {
            using var http = new HttpClient();
            string Accepted() => http.GetStringAsync(url + "/accepted").Result;
            string before = Accepted();
            using var c = new CorpusConnection(PkTransport.Tcp("127.0.0.1", port));
            Check.That(SpinWait.SpinUntil(() => Accepted() != before, 30000), "the handshake waits for Poll");

            bool isEchoed = false;
            c.Connected += () => c.SendNote(new Note { Text = "leaving" });
            c.Note += _ => isEchoed = true;
            Until(c, "the echo", () => isEchoed);
        }

        // The path loses the large pulses in both directions, and passes the small ones.
        private static void CrossATunnel(int port)
        {
            using var c = Open(PkTransport.Tcp("127.0.0.1", port), new PkOptions { PingInterval = TimeSpan.FromMilliseconds(50) });
            Until(c, "the path", () => c.Stats.Datagrams);
            int longest = 0;
            c.Pulse += n => longest = Math.Max(longest, c.Stats.Datagrams ? n.Text.Length : 0);
            Until(c, "a large pulse", () =>
            {
                c.SendPulse(new Note());
                c.Poll();
                c.SendPulse(new Note { Text = new string('x', 900) });
                return longest == 900;
            });
        }

        private static int Verify(byte key, Mover mover, uint tick)
        {
            Check.That(mover.Id == key && mover.At.X == key && mover.At.Y == tick % 256, "a wrong mover");
            mover.At.X = 200;
            return 1;
        }

        private static PkException Failure(Action work)
        {
            try
            {
                work();
            }
            catch (PkException error)
            {
                return error;
            }
            throw new InvalidOperationException("it did not fail");
        }

        private static void Call(string url)
        {
            using var http = new HttpClient();
            var shop = new ShopClient(http, url);
            Check.Same(60, shop.BuyAsync(new Order { Count = 3 }).Result.Gold);
            var error = Failure(() => shop.BuyAsync(new Order()).GetAwaiter().GetResult());
            Check.Same((PkErrorKind.Remote, "not_found", "no \"such\" item\\\n<é>"), (error.Kind, error.Code, error.Detail));
            Check.Same(PkErrorKind.Mismatch, Failure(() => shop.StaleAsync(new Order()).GetAwaiter().GetResult()).Kind);
            shop.MaxReply = 3;
            Check.Same(PkErrorKind.Limit, Failure(() => shop.BuyAsync(new Order { Count = 1 }).GetAwaiter().GetResult()).Kind);
        }

        private static void Refuse()
        {
            var loop = new Tree();
            loop.Children.Add(loop);
            Check.Same(PkErrorKind.Limit, Failure(() => loop.Encode()).Kind);
            Check.Same(PkErrorKind.Limit, Failure(() => new Tree().Decode(Enumerable.Repeat((byte)1, 100000).ToArray())).Kind);
            byte[] forged = { 255, 255, 255, 255, 7 };
            Check.That(!new Tree().TryDecode(forged, out var error) && error.Kind == PkErrorKind.Truncated, "a forged count");
            Check.Same("Tree.Children[1].Children", Failure(() => new Tree { Children = { new Tree(), null! } }.Encode()).Path);
            Check.Same("01-00-00-00-03-EF-BF-BD", BitConverter.ToString(new Note { N = 1, Text = "\ud800" }.Encode()));
        }
    }
}

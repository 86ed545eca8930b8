using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;

namespace PkRuntime
{
    /// <summary>Tunes a connection.</summary>
    public sealed class PkOptions
    {
        private TimeSpan timeout = TimeSpan.FromSeconds(5), idleTimeout = TimeSpan.FromSeconds(30);

        /// <summary>For the handshake, and for a close to be confirmed.</summary>
        public TimeSpan Timeout { get => timeout; set => timeout = Finite(value); }

        /// <summary>How long the server may be silent.</summary>
        public TimeSpan IdleTimeout { get => idleTimeout; set => idleTimeout = Finite(value); }

        /// <summary>The time between pings.</summary>
        public TimeSpan PingInterval { get; set; } = TimeSpan.FromMilliseconds(500);

        /// <summary>The longest message, in bytes.</summary>
        public int MaxPacket { get; set; } = 1 << 20;

        /// <summary>The bytes that may wait to be written before the connection is given up.</summary>
        public int MaxQueue { get; set; } = 1 << 20;

        // .NET has two ways to say "no limit": InfiniteTimeSpan is negative, and MaxValue overflows a deadline.
        private static TimeSpan Finite(TimeSpan limit)
        {
            var century = TimeSpan.FromDays(36500);
            return limit == System.Threading.Timeout.InfiniteTimeSpan || limit > century ? century : limit;
        }
    }

    /// <summary>The counters of a connection.</summary>
    public sealed class PkStats
    {
        /// <summary>In frames and datagrams.</summary>
        public long BytesSent { get; internal set; }

        /// <summary>In frames and datagrams.</summary>
        public long BytesReceived { get; internal set; }

        /// <summary>Smoothed. It includes the wait for the next Poll.</summary>
        public TimeSpan RoundTrip { get; internal set; }

        /// <summary>Whether unreliable messages now go by datagram.</summary>
        public bool Datagrams { get; internal set; }

        /// <summary>Datagrams that were refused, and unreliable messages that a newer one overtook or replaced.</summary>
        public long Dropped { get; internal set; }

        /// <summary>The bytes that the server has not yet proved it has read.</summary>
        public long Unconfirmed { get; internal set; }

        /// <summary>The bytes that the link has room for. Send and flush a part of a large transfer only while Unconfirmed is below this.</summary>
        public long Window { get; internal set; } = PkFlight.LeastWindow;

        /// <summary>How long nothing had arrived, as of the last Poll.</summary>
        public TimeSpan Silence { get; internal set; }
    }

    /// <summary>Where a connection stands.</summary>
    public enum PkStatus
    {
        /// <summary>The handshake has not ended.</summary>
        Connecting,
        /// <summary>Messages can be sent.</summary>
        Open,
        /// <summary>One side has closed it, and the other has yet to confirm that.</summary>
        Closing,
        /// <summary>It has ended.</summary>
        Closed,
    }

    /// <summary>
    /// A connection to the server, for one thread. Handlers run within Poll. The message that one
    /// is given is reused, so copy what you keep. If a handler throws, the connection ends.
    /// </summary>
    public abstract partial class PkConnection : IDisposable
    {
        private const int MaxReason = 1024;
        private readonly IPkTransport transport;
        private readonly PkOptions options;
        private readonly List<PkPort> ports = new List<PkPort>();
        private readonly PkPort?[] byCode = new PkPort?[256];
        private readonly List<(PkPort Port, int Index)> staged = new List<(PkPort, int)>();
        private readonly PkReader control = new PkReader(), messages = new PkReader();
        private readonly PkWriter output = new PkWriter(), message = new PkWriter();
        private readonly Stopwatch clock = new Stopwatch(); // starts at the first Poll
        private TimeSpan deadline, heard, nextPing;
        private bool hasHello, hasSession, hasServerClosed, isPolling, isReported;
        private string reason = "";
        private PkException? failure;

        // These count reliable messages, so that a close can tell whether any were lost.
        private ulong accepted, handled, handledByServer = ulong.MaxValue;

        private protected PkConnection(IPkTransport transport, PkOptions? options, int version)
        {
            this.transport = transport;
            this.options = options ?? new PkOptions();
            clientNewest = version;
            deadline = this.options.Timeout;
        }

        /// <summary>Raised once the handshake has succeeded, before any message.</summary>
        public event Action? Connected;

        /// <summary>
        /// Raised once by Poll, however the connection ended. It gives the server's reason, which is a
        /// stranger's text or empty. It gives an exception if the connection failed, or if the server
        /// may lack a reliable message that was accepted.
        /// </summary>
        public event Action<string, PkException?>? Disconnected;

        /// <summary>Where it stands.</summary>
        public PkStatus Status { get; private set; }

        /// <summary>Its counters.</summary>
        public PkStats Stats { get; } = new PkStats();

        // However low MaxPacket is, the longest roster must fit. A frame's header takes up to 11 bytes.
        private int MaxFrame => Math.Max(options.MaxPacket, 1 << 17) + 11;

        /// <summary>Handles what has arrived, and flushes. Call it in each frame: the server drops a client that stops.</summary>
        public virtual void Poll()
        {
            if (isPolling)
            {
                throw new PkException(PkErrorKind.Type, "a handler called Poll");
            }
            isPolling = true;
            clock.Start();
            try
            {
                Receive();
                KeepTime();
                Flush();
            }
            catch (Exception cause)
            {
                End(cause as PkException ?? new PkException(PkErrorKind.Closed, cause.Message, "", cause));
            }
            isPolling = false;
            if (Status == PkStatus.Closed && !isReported)
            {
                isReported = true;
                Disconnected?.Invoke(reason, failure);
            }
        }

        /// <summary>Sends what has been gathered.</summary>
        public virtual void Flush()
        {
            if (Status == PkStatus.Open)
            {
                SendGathered();
            }
        }

        /// <summary>Flushes, and closes with a reason of up to 1,024 bytes. Go on polling until Disconnected.</summary>
        public virtual void Close(string reason = "")
        {
            if (PkValues.Size(reason) > MaxReason)
            {
                throw new PkException(PkErrorKind.Limit, "the reason is longer than 1,024 bytes");
            }
            if (Status == PkStatus.Connecting)
            {
                End(null);
            }
            Flush();
            if (Status == PkStatus.Open && hasSession)
            {
                SendLineup(lineup.Count);
                SendControl(Frame.Handled, handled);
                output.Bytes((ulong)Frame.Close, 8);
                SendOutput(Encoding.UTF8.GetBytes(reason));
            }
            // A server with no session confirms nothing, so it only gets a moment to read.
            StartClosing(hasSession ? options.Timeout : TimeSpan.FromMilliseconds(250));
        }

        /// <summary>Tells the server, and ends the connection without waiting for an answer. The last messages may be lost.</summary>
        public virtual void Dispose()
        {
            Close();
            if (Status == PkStatus.Closing)
            {
                (transport as PkTransport)?.AwaitWritten();
                bool isUnconfirmed = hasSession && !hasServerClosed && streamConfirmed < reliableEnd;
                End(isUnconfirmed ? Lost("the connection was disposed before the server confirmed its messages") : Unheard());
            }
            GC.SuppressFinalize(this);
        }

        private protected PkPort<T> AddPort<T>(string name, byte code, ulong fingerprint, bool isUnreliable, PkCodec<T> codec, Action<T> handler, int maxBytes = int.MaxValue)
        {
            var port = new PkPort<T>(name, code, fingerprint, isUnreliable, codec, handler) { MaxBytes = maxBytes };
            byCode[code] = port;
            ports.Add(port);
            return port;
        }

        private protected bool Gather<T>(PkPort<T> port, T value)
        {
            if (!hasHello && clientOldest < clientNewest)
            {
                return false; // there is no version yet by which to judge the value
            }
            if (port.Fingerprint is null)
            {
                throw new PkException(PkErrorKind.Type, FormattableString.Invariant($"version {Version} does not have this pipe"), port.Name);
            }
            message.Truncate(0).Bytes(port.Code, 8);
            port.Codec.Write(message, value);
            if (message.Length > options.MaxPacket)
            {
                throw new PkException(PkErrorKind.Limit, "the message is longer than MaxPacket", port.Codec.Name);
            }
            if (message.Length - 1 > port.MaxBytes)
            {
                throw new PkException(PkErrorKind.Limit, FormattableString.Invariant($"the value is longer than the {port.MaxBytes} bytes that its pipe allows"), port.Codec.Name);
            }
            if (Status != PkStatus.Open)
            {
                return false;
            }
            gathered.Add(port, message.Written);
            port.Longest = Math.Max(port.Longest, message.Length);
            if (!port.IsUnreliable)
            {
                accepted++;
            }
            return true;
        }

        private static PkException Lost(string detail, Exception? cause = null) => new PkException(PkErrorKind.Closed, detail, "", cause);

        // Returns the error of an orderly end, which is null unless the server closed with messages unhandled.
        private PkException? Unheard()
        {
            if (handledByServer >= accepted)
            {
                return null;
            }
            string detail = FormattableString.Invariant($"the server closed the connection after {handledByServer} of {accepted} reliable messages");
            return Lost(reason.Length == 0 ? detail : detail + ": " + reason);
        }

        private void StartClosing(TimeSpan wait)
        {
            if (Status == PkStatus.Open)
            {
                Status = PkStatus.Closing;
                deadline = clock.Elapsed + wait;
            }
        }

        private void End(PkException? error)
        {
            if (Status != PkStatus.Closed)
            {
                Status = PkStatus.Closed;
                failure = error;
                transport.Dispose();
            }
        }

        // Returns the error for a stream that has ended, or that should have by now.
        private PkException? ErrorAtEnd(Exception? cause)
        {
            if (hasServerClosed)
            {
                return Unheard();
            }
            if (hasSession && Status == PkStatus.Closing)
            {
                return Lost("the server did not confirm the close", cause);
            }
            if (cause != null)
            {
                return cause as PkException ?? Lost(cause.Message, cause);
            }
            if (Status == PkStatus.Connecting)
            {
                return Lost("the server closed the connection");
            }
            if (hasSession)
            {
                return Lost("the stream ended with no close, so messages may have been lost");
            }
            return gathered.Count > 0 || transport.Queued > 0 ? Lost("the connection closed with messages unsent") : null;
        }

        private void Receive()
        {
            // A flood cannot hold up the game's frame for ever.
            const int MostAtOnce = 4096;

            // This is asked first, so that every frame from before the end is then at hand.
            bool hasEnded = transport.HasEnded(out var cause);
            int left = MostAtOnce;
            for (; left > 0 && Status != PkStatus.Closed && transport.TryReceiveFrame(out var frame); left--)
            {
                heard = clock.Elapsed;
                Stats.BytesReceived += frame.Count;
                if (frame.Count > MaxFrame)
                {
                    throw new PkException(PkErrorKind.Limit, "the server sent too long a frame");
                }
                OnFrame(frame);
            }
            if (hasEnded && left > 0 && Status != PkStatus.Closed)
            {
                End(ErrorAtEnd(cause));
            }
            for (left = MostAtOnce; left > 0 && Status == PkStatus.Open && HasDatagrams && transport.TryReceiveDatagram(out var datagram); left--)
            {
                Stats.BytesReceived += datagram.Count;
                OnDatagram(datagram);
            }
        }

        private void KeepTime()
        {
            var now = clock.Elapsed;
            bool hasReadAnything = (transport as PkTransport)?.TakeSignOfLife() ?? false;
            if (hasReadAnything)
            {
                heard = now;
            }
            Stats.Silence = now - heard;

            if (Status == PkStatus.Connecting && now > deadline)
            {
                End(Lost("the handshake took too long"));
            }
            else if (Status == PkStatus.Closing && now > deadline)
            {
                End(ErrorAtEnd(null));
            }
            else if (Status == PkStatus.Open && hasSession && Stats.Silence > options.IdleTimeout)
            {
                End(Lost("the server has gone silent"));
            }
            else if (Status == PkStatus.Open && hasSession && now >= nextPing)
            {
                nextPing = now + options.PingInterval;
                Tick();
            }
        }

        // Sends what output holds, and then rest, as one frame.
        private void SendOutput(ArraySegment<byte> rest = default)
        {
            if (transport.Queued > (long)options.MaxQueue + options.MaxPacket)
            {
                End(new PkException(PkErrorKind.Limit, "the server is not reading"));
            }
            if (Status != PkStatus.Closed)
            {
                output.WriteRawBytes(rest);
                Stats.BytesSent += output.Length;
                streamSent += (ulong)output.Length;
                Stats.Unconfirmed = hasSession ? (long)(streamSent - streamConfirmed) : 0;
                transport.SendFrame(output.Written);
            }
            output.Reset();
        }

        // Decodes a whole packet, before any handler runs.
        private void Stage(ArraySegment<byte> packet)
        {
            staged.Clear();
            foreach (var port in ports)
            {
                port.Staged = 0;
            }
            messages.Reset(packet);
            while (messages.Remaining > 0)
            {
                var port = byCode[messages.Bytes(8)] ?? throw PkException.Invalid("no pipe has the code of a message");
                try
                {
                    staged.Add((port, port.Stage(messages)));
                }
                catch (Exception cause)
                {
                    throw messages.Explain(cause, port.Name, PkErrorKind.Invalid);
                }
            }
        }

        // A packet that is reliable has the number 0.
        private void DeliverStaged(ulong packet)
        {
            for (int i = 0; i < staged.Count && Status == PkStatus.Open; i++)
            {
                var (port, index) = staged[i];
                if (packet > 0 && packet < port.Newest)
                {
                    Stats.Dropped++;
                    continue;
                }
                // The count comes first, since the handler may be the one that closes.
                if (packet == 0)
                {
                    handled++;
                }
                port.Newest = Math.Max(port.Newest, packet);
                port.Deliver(index);
            }
        }
    }
}

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;

namespace PkRuntime
{
    /// <summary>Tunes a connection.</summary>
    public sealed class PkOptions
    {
        /// <summary>For the handshake, and for a close to be confirmed.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(5);

        /// <summary>How long the server may be silent.</summary>
        public TimeSpan IdleTimeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>The time between pings.</summary>
        public TimeSpan PingInterval { get; set; } = TimeSpan.FromMilliseconds(500);

        /// <summary>The longest message, in bytes.</summary>
        public int MaxPacket { get; set; } = 1 << 20;

        /// <summary>The bytes that may wait to be written before the connection is given up.</summary>
        public int MaxQueue { get; set; } = 1 << 20;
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
        private readonly ulong version;
        private readonly List<PkPort> ports = new List<PkPort>();
        private readonly PkPort?[] byCode = new PkPort?[256];
        private readonly List<(PkPort Port, int Index)> staged = new List<(PkPort, int)>();
        private readonly PkReader control = new PkReader(), messages = new PkReader();
        private readonly PkWriter output = new PkWriter(), message = new PkWriter();
        private readonly PkBatch reliable = new PkBatch(), outgoing = new PkBatch();
        private readonly Stopwatch clock = new Stopwatch();
        private TimeSpan deadline, heard, nextPing;
        private bool hasHello, hasSession, awaitsConfirmation, isPolling, isReported;
        private string reason = "";
        private PkException? failure;

        private protected PkConnection(IPkTransport transport, PkOptions? options, ulong version)
        {
            (this.transport, this.options, this.version) = (transport, options ?? new PkOptions(), version);
            transport.Start(MaxFrame);
            output.Bytes(0x016b70, 24);
            output.Uvarint(version);
            output.Uvarint(version);
            output.Bytes(transport.Datagrams == PkDatagrams.Udp ? 3UL : 1, 8);
            SendOutput();
            deadline = this.options.Timeout;
        }

        /// <summary>Raised once the handshake has succeeded, before any message.</summary>
        public event Action? Connected;

        /// <summary>
        /// Raised once by Poll, however the connection ended. It gives the server's reason, which is a
        /// stranger's text or empty, and an exception unless either side closed it.
        /// </summary>
        public event Action<string, PkException?>? Disconnected;

        /// <summary>Where it stands.</summary>
        public PkStatus Status { get; private set; }

        /// <summary>Its counters.</summary>
        public PkStats Stats { get; } = new PkStats();

        private int MaxFrame => Math.Max(options.MaxPacket, 1 << 17) + 11;

        /// <summary>Handles what has arrived, and flushes. Call it in each frame: the server drops a client that stops.</summary>
        public void Poll()
        {
            isPolling = !isPolling ? true : throw new PkException(PkErrorKind.Type, "a handler called Poll");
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
        public void Flush()
        {
            if (Status != PkStatus.Open)
            {
                return;
            }
            for (int next = 0; next < reliable.Count;)
            {
                output.Bytes((ulong)Frame.Reliable, hasSession ? 8 : 0);
                SendOutput(reliable.Packet(ref next, DatagramRoom));
            }
            reliable.Clear();
            FlushUnreliable();
        }

        /// <summary>Flushes, and closes with a reason of up to 1,024 bytes. Go on polling until Disconnected.</summary>
        public void Close(string reason = "")
        {
            byte[] text = PkValues.Size(reason) <= MaxReason ? Encoding.UTF8.GetBytes(reason) : throw new PkException(PkErrorKind.Limit, "the reason is longer than 1,024 bytes");
            if (Status == PkStatus.Connecting)
            {
                End(null);
            }
            Flush();
            if (Status == PkStatus.Open && hasSession)
            {
                SendHeld(ulong.MaxValue);
                output.Bytes((ulong)Frame.Close, 8);
                SendOutput(text);
                awaitsConfirmation = true;
            }
            StartClosing(hasSession ? options.Timeout : TimeSpan.FromMilliseconds(250));
        }

        /// <summary>Ends the connection at once. What has not been written is lost.</summary>
        public void Dispose()
        {
            End(null);
            GC.SuppressFinalize(this);
        }

        private protected PkPort<T> AddPort<T>(string name, byte code, ulong fingerprint, bool isUnreliable, PkCodec<T> codec, Action<T> handler)
        {
            var port = new PkPort<T>(name, code, fingerprint, isUnreliable, codec, handler);
            ports.Add(byCode[code] = port);
            return port;
        }

        private protected bool Gather<T>(PkPort<T> port, T value)
        {
            message.Truncate(0).Bytes(port.Code, 8);
            port.Codec.Write(message, value);
            if (message.Length > options.MaxPacket)
            {
                throw new PkException(PkErrorKind.Limit, "the message is longer than MaxPacket", port.Codec.Name);
            }
            if (Status == PkStatus.Open)
            {
                (port.IsUnreliable && hasSession ? port.Gathered : reliable).Add(message.Written);
            }
            return Status == PkStatus.Open;
        }

        private static PkException Mismatch(FormattableString detail) => new PkException(PkErrorKind.Mismatch, FormattableString.Invariant(detail));

        private void StartClosing(TimeSpan wait)
        {
            if (Status == PkStatus.Open)
            {
                (Status, deadline) = (PkStatus.Closing, clock.Elapsed + wait);
            }
        }

        private void End(PkException? error)
        {
            if (Status != PkStatus.Closed)
            {
                (Status, failure) = (PkStatus.Closed, error);
                transport.Dispose();
            }
        }

        // A flood cannot hold up the game's frame for ever.
        private void Receive()
        {
            const int MostAtOnce = 4096;
            bool hasEnded = transport.HasEnded(out var cause);
            int left = MostAtOnce;
            for (; left > 0 && Status != PkStatus.Closed && transport.TryReceiveFrame(out var frame); left--)
            {
                (heard, Stats.BytesReceived) = (clock.Elapsed, Stats.BytesReceived + frame.Count);
                OnFrame(frame.Count <= MaxFrame ? frame : throw new PkException(PkErrorKind.Limit, "the server sent too long a frame"));
            }
            if (hasEnded && left > 0)
            {
                bool isOrderly = Status == PkStatus.Closing || (Status == PkStatus.Open && cause is null);
                End(isOrderly ? null : cause as PkException ?? new PkException(PkErrorKind.Closed, cause?.Message ?? "the server closed the connection", "", cause));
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
            if (Status == PkStatus.Connecting && now > deadline)
            {
                End(new PkException(PkErrorKind.Closed, "the handshake took too long"));
            }
            else if (Status == PkStatus.Closing && now > deadline)
            {
                End(awaitsConfirmation ? new PkException(PkErrorKind.Closed, "the server did not confirm the close") : null);
            }
            else if (Status == PkStatus.Open && hasSession && now >= nextPing)
            {
                nextPing = now - heard <= options.IdleTimeout ? now + options.PingInterval : throw new PkException(PkErrorKind.Closed, "the server has gone silent");
                Ping();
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
                transport.SendFrame(output.Written);
            }
            output.Reset();
        }

        private void OnHello(PkReader r)
        {
            var (oldest, newest) = r.Remaining >= 5 && r.Bytes(24) == 0x016b70 ? (r.Uvarint(), r.Uvarint()) : throw Mismatch($"what the server sent is no handshake");
            hasHello = version >= oldest && version <= newest ? true : throw Mismatch($"this client speaks version {version}, and the server {oldest} to {newest}");
            hasSession = r.Remaining > 0 && (r.Bytes(8) & 1) != 0;
            output.WriteCount(ports.Count);
            foreach (var port in ports)
            {
                output.WriteUint8(port.Code);
                output.WriteUint64(port.Fingerprint);
                output.WriteString8(port.Name);
            }
            SendOutput();
        }

        private void OnRoster(PkReader r)
        {
            var missing = new List<PkPort>(ports);
            for (ulong left = r.Uvarint(); left > 0; left--)
            {
                var (code, fingerprint, name) = (r.ReadUint8(), r.ReadUint64(), r.ReadString8());
                var port = byCode[code] ?? throw Mismatch($"only the server has the pipe \"{name}\"");
                if (port.Fingerprint != fingerprint)
                {
                    throw Mismatch($"the pipe \"{port.Name}\" carries a different type at the server");
                }
                missing.Remove(ports.Exists(other => other.Name == name && other != port) ? throw Mismatch($"the pipe \"{name}\" has another code at the server") : port);
            }
            Status = missing.Count == 0 ? PkStatus.Open : throw Mismatch($"the server does not have the pipe \"{missing[0].Name}\"");
            Connected?.Invoke();
        }

        // Decodes a whole packet, before any handler runs.
        private void Stage(ArraySegment<byte> packet)
        {
            staged.Clear();
            foreach (var port in ports)
            {
                port.Staged = 0;
            }
            for (messages.Reset(packet); messages.Remaining > 0;)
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
                port.Newest = Math.Max(port.Newest, packet);
                port.Deliver(index);
            }
        }
    }
}

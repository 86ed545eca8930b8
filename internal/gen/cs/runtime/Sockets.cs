using System;
using System.IO;
using System.Net.Security;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading;

namespace PkRuntime
{
    internal sealed class PkTcp : PkTransport
    {
        private readonly string host;
        private readonly int port;
        private readonly bool isSecure;
        private readonly RemoteCertificateValidationCallback? validate;
        private readonly byte[] chunk = new byte[16384], received = new byte[2048];
        private readonly PkWriter framed = new PkWriter();
        private volatile TcpClient? client;
        private volatile Socket? udp;
        private Stream stream = Stream.Null;
        private int at, end; // of what is unread in chunk

        internal PkTcp(string host, int port, bool isSecure, RemoteCertificateValidationCallback? validate)
        {
            this.host = host;
            this.port = port;
            this.isSecure = isSecure;
            this.validate = validate;
        }

        public override PkDatagrams Datagrams => PkDatagrams.Udp;

        // An error costs one datagram, and the stream takes over if they go on.
        public override void SendDatagram(ArraySegment<byte> datagram)
        {
            try
            {
                udp?.Send(datagram.Array!, datagram.Offset, datagram.Count, SocketFlags.None, out _);
            }
            catch (ObjectDisposedException)
            {
                // The stream has just ended, which Poll reports.
            }
        }

        // With nothing to read, or after an ICMP error, this overload of Receive returns no bytes and does not throw.
        public override bool TryReceiveDatagram(out ArraySegment<byte> datagram)
        {
            try
            {
                int size = udp?.Receive(received, 0, received.Length, SocketFlags.None, out _) ?? 0;
                datagram = new ArraySegment<byte>(received, 0, Math.Max(size, 0));
            }
            catch (ObjectDisposedException)
            {
                datagram = default;
            }
            return datagram.Count > 0;
        }

        private protected override void Connect()
        {
            // This constructor tries both IPv6 and IPv4. On Mono, the one with no arguments has only IPv4.
            client = new TcpClient(host, port) { NoDelay = true };
            stream = client.GetStream();
            try
            {
                var server = client.Client.RemoteEndPoint!;
                udp = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp) { ReceiveBufferSize = 1 << 18 };
                if (server is System.Net.IPEndPoint { Address: { IsIPv4MappedToIPv6: true } })
                {
                    udp.DualMode = true;
                }
                udp.Connect(server);
                udp.Blocking = false;
            }
            catch (SocketException)
            {
                udp?.Dispose();
                udp = null; // and all goes by the stream
            }
            if (isSecure)
            {
                var secure = new SslStream(stream, false, validate);
                secure.AuthenticateAsClient(host);
                stream = secure;
            }
        }

        private protected override bool ReadFrame(PkWriter frame)
        {
            if (!Fill())
            {
                return false;
            }
            long size = 0;
            for (int shift = 0, group = 128; group >= 128; shift += 7)
            {
                group = Fill() ? chunk[at++] : throw PkException.Truncated();
                size = Allowed(shift > 35 ? long.MaxValue : size | ((group & 127L) << shift));
            }
            while (frame.Length < size)
            {
                int part = Fill() ? (int)Math.Min(end - at, size - frame.Length) : throw PkException.Truncated();
                frame.WriteRawBytes(new ArraySegment<byte>(chunk, at, part));
                at += part;
            }
            return true;
        }

        private protected override void WriteFrames(PkBatch frames)
        {
            framed.Reset();
            for (int i = 0; i < frames.Count; i++)
            {
                framed.WriteBytes(frames[i]);
            }
            stream.Write(framed.Written.Array!, 0, framed.Length);
        }

        private protected override void Abort()
        {
            client?.Dispose();
            udp?.Dispose();
        }

        // Makes sure that chunk has an unread byte. It returns false at the end of the stream.
        private bool Fill()
        {
            if (at == end)
            {
                end = stream.Read(chunk, 0, chunk.Length);
                at = 0;
                NoteRead();
            }
            return end > 0;
        }
    }

    // .NET allows a ClientWebSocket one receive and one send at a time, and each has its own thread.
    // Those threads have no SynchronizationContext, so waiting for a task never needs an engine's main thread.
    internal sealed class PkWebSocket : PkTransport
    {
        private readonly ClientWebSocket socket = new ClientWebSocket();
        private readonly byte[] chunk = new byte[16384];
        private readonly Uri url;

        internal PkWebSocket(Uri url, Action<ClientWebSocketOptions>? configure)
        {
            this.url = url;
            configure?.Invoke(socket.Options);
        }

        private protected override void Connect() => socket.ConnectAsync(url, CancellationToken.None).GetAwaiter().GetResult();

        private protected override bool ReadFrame(PkWriter frame)
        {
            WebSocketReceiveResult part;
            do
            {
                part = socket.ReceiveAsync(new ArraySegment<byte>(chunk), CancellationToken.None).GetAwaiter().GetResult();
                NoteRead();
                Allowed((long)frame.Length + part.Count);
                frame.WriteRawBytes(new ArraySegment<byte>(chunk, 0, part.Count));
            }
            while (!part.EndOfMessage && part.MessageType == WebSocketMessageType.Binary);
            if (part.MessageType == WebSocketMessageType.Binary)
            {
                return true;
            }
            bool isOrderly = part.CloseStatus is WebSocketCloseStatus.NormalClosure or WebSocketCloseStatus.EndpointUnavailable or WebSocketCloseStatus.Empty;
            if (!isOrderly)
            {
                throw new IOException("the WebSocket sent text, or closed with an error");
            }
            return false;
        }

        private protected override void WriteFrames(PkBatch frames)
        {
            for (int i = 0; i < frames.Count; i++)
            {
                socket.SendAsync(frames[i], WebSocketMessageType.Binary, true, CancellationToken.None).GetAwaiter().GetResult();
            }
        }

        private protected override void Abort() => socket.Dispose();
    }
}

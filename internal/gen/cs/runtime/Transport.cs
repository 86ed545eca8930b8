using System;
using System.Threading;

namespace PkRuntime
{
    /// <summary>What a transport has beside its stream.</summary>
    public enum PkDatagrams
    {
        /// <summary>Nothing.</summary>
        None,
        /// <summary>Plain UDP to the server's port. The connection signs each datagram.</summary>
        Udp,
        /// <summary>Datagrams that the transport itself authenticates, as QUIC does.</summary>
        Secure,
    }

    /// <summary>
    /// A reliable stream of frames, perhaps with datagrams beside it. No method may wait. Bytes that
    /// it is given are valid during the call, and bytes that it returns must stay valid until its next call.
    /// </summary>
    public interface IPkTransport : IDisposable
    {
        /// <summary>What it has beside the stream.</summary>
        PkDatagrams Datagrams { get; }

        /// <summary>The bytes that wait to be written.</summary>
        int Queued { get; }

        /// <summary>Starts to connect. It is to fail on a frame of more than maxFrame bytes.</summary>
        void Start(int maxFrame);

        /// <summary>Queues a frame, even before it has connected.</summary>
        void SendFrame(ArraySegment<byte> frame);

        /// <summary>Returns the next frame, if one has arrived.</summary>
        bool TryReceiveFrame(out ArraySegment<byte> frame);

        /// <summary>Sends a datagram, or drops it.</summary>
        void SendDatagram(ArraySegment<byte> datagram);

        /// <summary>Returns a datagram, if one has arrived.</summary>
        bool TryReceiveDatagram(out ArraySegment<byte> datagram);

        /// <summary>Reports whether no more frames will arrive, and the cause unless the server closed in good order.</summary>
        bool HasEnded(out Exception? cause);
    }

    /// <summary>The transports that come with the client. Each has a thread that reads, and one that writes.</summary>
    public abstract class PkTransport : IPkTransport
    {
        private const int MostWaiting = 4 << 20; // bytes of frames that have not been polled
        private readonly object gate = new object();
        private PkBatch arrived = new PkBatch(), inHand = new PkBatch(), toWrite = new PkBatch(), writing = new PkBatch();
        private int next;
        private volatile bool hasRead;
        private bool hasEnded, isDisposed;
        private Exception? failure;
        private Action<ArraySegment<byte>>? firstFrameWatcher;

        private protected PkTransport()
        {
        }

        /// <inheritdoc/>
        public virtual PkDatagrams Datagrams => PkDatagrams.None;

        /// <inheritdoc/>
        public int Queued
        {
            get
            {
                lock (gate)
                {
                    return toWrite.Writer.Length + writing.Writer.Length;
                }
            }
        }

        private protected int MaxFrame { get; private set; }

        /// <summary>Returns TCP, with UDP beside it.</summary>
        public static IPkTransport Tcp(string host, int port) => new PkTcp(host, port, false, null);

        /// <summary>Returns TLS, with UDP beside it that is signed but not encrypted. Without validate, the system checks the certificate.</summary>
        public static IPkTransport Tls(string host, int port, System.Net.Security.RemoteCertificateValidationCallback? validate = null) => new PkTcp(host, port, true, validate);

        /// <summary>Returns a WebSocket to a ws: or wss: URL.</summary>
        public static IPkTransport WebSocket(Uri url, Action<System.Net.WebSockets.ClientWebSocketOptions>? configure = null) => new PkWebSocket(url, configure);

        /// <inheritdoc/>
        public void Start(int maxFrame)
        {
            MaxFrame = maxFrame;
            Run(ReadAll);
        }

        /// <inheritdoc/>
        public void SendFrame(ArraySegment<byte> frame)
        {
            lock (gate)
            {
                toWrite.Add(frame);
                Monitor.PulseAll(gate);
            }
        }

        /// <inheritdoc/>
        public bool TryReceiveFrame(out ArraySegment<byte> frame)
        {
            if (next == inHand.Count)
            {
                inHand.Clear();
                lock (gate)
                {
                    (inHand, arrived) = (arrived, inHand);
                }
                next = 0;
            }
            frame = inHand.Count > 0 ? inHand[next++] : default;
            return inHand.Count > 0;
        }

        /// <inheritdoc/>
        public virtual void SendDatagram(ArraySegment<byte> datagram)
        {
        }

        /// <inheritdoc/>
        public virtual bool TryReceiveDatagram(out ArraySegment<byte> datagram)
        {
            datagram = default;
            return false;
        }

        /// <inheritdoc/>
        public bool HasEnded(out Exception? cause)
        {
            lock (gate)
            {
                cause = failure;
                return hasEnded;
            }
        }

        /// <inheritdoc/>
        public void Dispose()
        {
            lock (gate)
            {
                isDisposed = true;
                Monitor.PulseAll(gate);
            }
            Abort();
            GC.SuppressFinalize(this);
        }

        // Reports whether any byte has arrived since the last call, even a part of a frame.
        internal bool TakeSignOfLife()
        {
            bool isAlive = hasRead;
            hasRead = false;
            return isAlive;
        }

        // Shows the first frame to watcher as soon as it has arrived, on whichever thread, and before
        // TryReceiveFrame returns it. Call this before the first TryReceiveFrame.
        internal void WatchFirstFrame(Action<ArraySegment<byte>> watcher)
        {
            lock (gate)
            {
                if (arrived.Count > 0)
                {
                    watcher(arrived[0]);
                }
                else
                {
                    firstFrameWatcher = watcher;
                }
            }
        }

        // Gives the writer a moment for the last frames. It usually needs well under a millisecond.
        internal void AwaitWritten()
        {
            const int MostMilliseconds = 100;
            for (int waited = 0; waited < MostMilliseconds && Queued > 0 && !HasEnded(out _); waited++)
            {
                Thread.Sleep(1);
            }
        }

        private protected void NoteRead() => hasRead = true;

        // These wait, and run on the transport's threads.
        private protected abstract void Connect();

        // Returns false if the server has closed in good order.
        private protected abstract bool ReadFrame(PkWriter frame);

        private protected abstract void WriteFrames(PkBatch frames);

        // Makes whatever waits fail. It may be called again.
        private protected abstract void Abort();

        private protected int Allowed(long size) => size <= MaxFrame ? (int)size : throw new PkException(PkErrorKind.Limit, "the server sent too long a frame");

        private static void Run(ThreadStart work) => new Thread(work) { IsBackground = true, Name = "pk transport" }.Start();

        private void ReadAll()
        {
            Exception? cause = null;
            try
            {
                Connect();
                Run(WriteAll);
                var frame = new PkWriter();
                while (!Volatile.Read(ref isDisposed) && ReadFrame(frame))
                {
                    Post(frame.Written);
                    frame.Reset();
                }
            }
            catch (Exception error)
            {
                cause = error;
            }
            lock (gate)
            {
                hasEnded = true;
                failure = cause;
                Monitor.PulseAll(gate);
            }
            Abort();
        }

        // While too much waits for Poll, it waits too, which holds the server back.
        private void Post(ArraySegment<byte> frame)
        {
            lock (gate)
            {
                arrived.Add(frame);
                firstFrameWatcher?.Invoke(frame);
                firstFrameWatcher = null;
                while (!isDisposed && arrived.Writer.Length + (8L * arrived.Count) > MostWaiting)
                {
                    Monitor.Wait(gate, 10);
                }
            }
        }

        private void WriteAll()
        {
            try
            {
                while (AwaitFrames())
                {
                    WriteFrames(writing);
                }
            }
            catch (Exception)
            {
                // The reader gets what the server had sent, and then reports the same failure.
            }
        }

        private bool AwaitFrames()
        {
            lock (gate)
            {
                writing.Clear();
                while (toWrite.Count == 0 && !isDisposed && !hasEnded)
                {
                    Monitor.Wait(gate);
                }
                (writing, toWrite) = (toWrite, writing);
                return !isDisposed && !hasEnded;
            }
        }
    }
}

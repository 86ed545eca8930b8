using System;

namespace PkRuntime
{
    /// <summary>Why a client and a server cannot talk.</summary>
    public enum PkMismatchReason
    {
        /// <summary>The server no longer speaks any version of the client's.</summary>
        ClientTooOld,
        /// <summary>The server does not yet speak any version of the client's.</summary>
        ClientTooNew,
        /// <summary>The sides share a version, but disagree on a pipe in it.</summary>
        LayoutDiffers,
    }

    /// <summary>A handshake that found no protocol in common.</summary>
    public sealed class PkMismatch
    {
        /// <summary>What is wrong.</summary>
        public PkMismatchReason Reason { get; internal set; }

        /// <summary>The oldest version that this client speaks.</summary>
        public int ClientOldest { get; internal set; }

        /// <summary>The newest version that this client speaks.</summary>
        public int ClientNewest { get; internal set; }

        /// <summary>The oldest version that the server speaks, or 0 if it has no lower limit.</summary>
        public int ServerOldest { get; internal set; }

        /// <summary>The newest version that the server speaks.</summary>
        public int ServerNewest { get; internal set; }

        /// <summary>The first pipe that differs, or empty. It may be a stranger's text.</summary>
        public string Pipe { get; internal set; } = "";
    }

    // This part is the handshake. Each side sends a hello with its versions, and then the roster of the agreed version.
    public abstract partial class PkConnection
    {
        private const ulong HelloMagic = 0x016b70, OfferSession = 1, OfferUdp = 2;
        private readonly int clientNewest;
        private int clientOldest, serverOldest, serverNewest;

        /// <summary>The version that the handshake has agreed on, which is the newest that both sides speak. It is 0 before that.</summary>
        public int Version { get; private set; }

        // Starts to connect, once the ports are added. With no oldest, the client speaks only its newest version.
        private protected void PkStart(int? oldest = null)
        {
            clientOldest = oldest ?? clientNewest;
            transport.Start(MaxFrame);
            output.Bytes(HelloMagic, 24);
            output.Uvarint((ulong)clientOldest);
            output.Uvarint((ulong)clientNewest);
            output.Bytes(transport.Datagrams == PkDatagrams.Udp ? OfferSession | OfferUdp : OfferSession, 8);
            SendOutput();

            // The roster leaves with no Poll, so that the handshake does not wait for a slow first
            // frame of the game. With one version, it need not even wait for the server's hello.
            if (clientOldest == clientNewest)
            {
                SendOutput(Roster(clientNewest));
            }
            else
            {
                (transport as PkTransport)?.WatchFirstFrame(AnswerHello);
            }
        }

        private static int ReadVersion(PkReader r) => (int)Math.Min(r.Uvarint(), int.MaxValue);

        // Reads the start of a hello, which is the versions that the server speaks.
        private static (int Oldest, int Newest) ReadHello(PkReader r)
        {
            if (r.Remaining < 5 || r.Bytes(24) != HelloMagic)
            {
                throw new PkException(PkErrorKind.Mismatch, "what the server sent is no handshake");
            }
            return (ReadVersion(r), ReadVersion(r));
        }

        private ArraySegment<byte> Roster(int version)
        {
            var roster = new PkWriter();
            var present = ports.FindAll(port => port.FingerprintOf(version) is not null);
            roster.WriteCount(present.Count);
            foreach (var port in present)
            {
                roster.WriteUint8(port.Code);
                roster.WriteUint64(port.FingerprintOf(version).GetValueOrDefault());
                roster.WriteString8(port.Name);
            }
            return roster.Written;
        }

        // This may run on the transport's thread, so it changes nothing in the connection.
        private void AnswerHello(ArraySegment<byte> hello)
        {
            try
            {
                var server = ReadHello(new PkReader().Reset(hello));
                int version = Math.Min(clientNewest, server.Newest);
                if (version >= Math.Max(clientOldest, server.Oldest))
                {
                    transport.SendFrame(Roster(version));
                }
            }
            catch (PkException)
            {
                // OnHello reads the same frame, and reports what is wrong with it.
            }
        }

        private void OnHello(PkReader r)
        {
            (serverOldest, serverNewest) = ReadHello(r);
            Version = CommonVersion();
            message.In(Version);
            messages.In(Version);
            hasHello = true;
            hasSession = r.Remaining > 0 && (r.Bytes(8) & OfferSession) != 0;
            foreach (var port in ports)
            {
                port.IsUnreliable &= hasSession;
                port.Fingerprint = port.FingerprintOf(Version);
                if (port.Fingerprint is null)
                {
                    byCode[port.Code] = null;
                }
            }
            if (clientOldest < clientNewest && transport is PkTransport)
            {
                Stats.BytesSent += Roster(Version).Count; // which AnswerHello has sent
            }
            else if (clientOldest < clientNewest)
            {
                SendOutput(Roster(Version));
            }
        }

        private int CommonVersion()
        {
            int version = Math.Min(clientNewest, serverNewest);
            if (version >= Math.Max(clientOldest, serverOldest))
            {
                return version;
            }
            string spoken = FormattableString.Invariant($"it speaks versions {clientOldest} to {clientNewest}, and the server {serverOldest} to {serverNewest}");
            throw clientNewest < serverOldest
                ? Mismatch(PkMismatchReason.ClientTooOld, "", "this client is too old: " + spoken)
                : Mismatch(PkMismatchReason.ClientTooNew, "", "this client is too new: " + spoken);
        }

        private void OnRoster(PkReader r)
        {
            const PkMismatchReason Differs = PkMismatchReason.LayoutDiffers;
            var missing = ports.FindAll(port => port.Fingerprint is not null);
            for (ulong left = r.Uvarint(); left > 0; left--)
            {
                byte code = r.ReadUint8();
                ulong fingerprint = r.ReadUint64();
                string name = r.ReadString8();
                var port = byCode[code] ?? throw Mismatch(Differs, name, $"only the server has the pipe \"{name}\"");
                if (port.Fingerprint != fingerprint)
                {
                    throw Mismatch(Differs, port.Name, $"the pipe \"{port.Name}\" carries a different type at the server");
                }
                if (ports.Exists(other => other.Name == name && other != port && other.Fingerprint is not null))
                {
                    throw Mismatch(Differs, name, $"the pipe \"{name}\" has another code at the server");
                }
                missing.Remove(port);
            }
            if (missing.Count > 0)
            {
                throw Mismatch(Differs, missing[0].Name, $"the server does not have the pipe \"{missing[0].Name}\"");
            }
            Status = PkStatus.Open;
            Connected?.Invoke();
        }

        // Returns the exception that ends the handshake, once this side's half has left, so that the server finds the same fault.
        private PkException Mismatch(PkMismatchReason why, string pipe, string detail)
        {
            (transport as PkTransport)?.AwaitWritten();
            var mismatch = new PkMismatch
            {
                Reason = why,
                ClientOldest = clientOldest,
                ClientNewest = clientNewest,
                ServerOldest = serverOldest,
                ServerNewest = serverNewest,
                Pipe = pipe,
            };
            return new PkException(PkErrorKind.Mismatch, detail) { Mismatch = mismatch };
        }
    }
}

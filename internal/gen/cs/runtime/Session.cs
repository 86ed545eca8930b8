using System;

namespace PkRuntime
{
    // These are the frames and datagrams that follow the handshake.
    public abstract partial class PkConnection
    {
        private const int DatagramRoom = 1145, Window = 16;
        private ulong number; // of the last datagram or unreliable frame
        private ulong spent, repaid, consumed, reported; // credits
        private ulong sent, received, sentAtPing, lastSent, lastReceived, missed; // datagrams
        private ulong newest, seen; // the greatest number received, and a bit for it and each of the 63 before
        private ulong id;
        private PkSeal? ownSeal, serverSeal;

        private enum Frame { Reliable, Unreliable, Consumed, Ping, Pong, Close, Closed, Key }

        private enum Datagram { Packet, Probe, Challenge, Answer }

        private bool HasDatagrams => ownSeal != null || (hasSession && transport.Datagrams == PkDatagrams.Secure);

        private static ulong CreditOf(ArraySegment<byte> packet) => 1 + ((ulong)packet.Count / 4096);

        private void Begin(Frame kind, ulong first)
        {
            output.Bytes((ulong)kind, 8);
            output.Uvarint(first);
        }

        private void FlushUnreliable()
        {
            foreach (var port in ports)
            {
                if (port.Gathered.Count > 0)
                {
                    Stats.Dropped += port.Held.Count;
                    port.Held.Clear();
                    port.Gathered.MoveTo(Stats.Datagrams && number < uint.MaxValue - (1UL << 20) && port.Gathered.Longest <= DatagramRoom ? outgoing : port.Held);
                }
            }
            for (int next = 0; next < outgoing.Count;)
            {
                SendDatagram(Datagram.Packet, outgoing.Packet(ref next, DatagramRoom));
            }
            outgoing.Clear();
            SendHeld(Window);
        }

        private void SendHeld(ulong window)
        {
            for (int i = 0; i < ports.Count && spent - repaid < window; i++)
            {
                ports[i].Held.MoveTo(outgoing);
            }
            for (int next = 0; next < outgoing.Count;)
            {
                var packet = outgoing.Packet(ref next, options.MaxPacket);
                spent += CreditOf(packet);
                Begin(Frame.Unreliable, ++number);
                SendOutput(packet);
            }
            outgoing.Clear();
        }

        private void SendDatagram(Datagram kind, ArraySegment<byte> payload)
        {
            output.Bytes(id, ownSeal is null ? 0 : 8 * PkSeal.IdSize);
            output.Bytes(++number, 32);
            output.Bytes((ulong)kind, 8);
            output.WriteRawBytes(payload);
            output.Zeros(kind == Datagram.Probe ? 8 : 0); // so that the server may answer with a challenge
            if (ownSeal != null)
            {
                output.BigEndian(ownSeal.Tag(output.Written), 8 * PkSeal.TagSize);
            }
            (sent, Stats.BytesSent) = (sent + 1, Stats.BytesSent + output.Length);
            transport.SendDatagram(output.Written);
            output.Reset();
        }

        private void Ping()
        {
            if (HasDatagrams && sent == sentAtPing)
            {
                SendDatagram(Datagram.Probe, default);
            }
            sentAtPing = sent;
            Begin(Frame.Ping, (ulong)clock.Elapsed.Ticks);
            output.Uvarint(sent);
            SendOutput();
        }

        private void OnPong(PkReader r)
        {
            ulong arrived = r.Uvarint();
            Stats.Datagrams |= arrived > lastReceived && HasDatagrams;
            if (r.Remaining > 0)
            {
                var now = clock.Elapsed;
                var sample = now - TimeSpan.FromTicks((long)PkValues.InRange(r.Uvarint(), 0, (ulong)now.Ticks));
                Stats.RoundTrip += TimeSpan.FromTicks((sample - Stats.RoundTrip).Ticks / (Stats.RoundTrip == TimeSpan.Zero ? 1 : 8));
                ulong sentThen = PkValues.InRange(r.Uvarint(), lastSent, sent);
                (missed, lastSent, lastReceived) = (arrived > lastReceived ? 0 : missed + sentThen - lastSent, sentThen, arrived);
                Stats.Datagrams &= missed <= 2;
            }
        }

        private void OnFrame(ArraySegment<byte> frame)
        {
            var r = control.Reset(frame);
            if (!hasHello)
            {
                OnHello(r);
            }
            else if (Status == PkStatus.Connecting)
            {
                OnRoster(r);
            }
            else
            {
                OnFrame(hasSession && frame.Count > 0 ? (Frame)r.Bytes(8) : Frame.Reliable, r);
            }
        }

        private void OnFrame(Frame kind, PkReader r)
        {
            switch (kind)
            {
                case Frame.Closed when Status == PkStatus.Closing:
                    End(null);
                    break;
                case Frame.Close:
                    reason = r.Text(r.Take(PkValues.InRange((ulong)r.Remaining, 0, MaxReason)), "");
                    Flush();
                    output.Bytes((ulong)Frame.Closed, 8);
                    SendOutput();
                    StartClosing(options.Timeout);
                    break;
                case var _ when Status != PkStatus.Open:
                    break;
                case Frame.Reliable:
                    Stage(r.Rest);
                    DeliverStaged(0);
                    break;
                case Frame.Unreliable:
                    OnUnreliable(r.Uvarint(), r.Rest);
                    break;
                case Frame.Consumed:
                    repaid = PkValues.InRange(r.Uvarint(), 0, spent);
                    break;
                case Frame.Ping:
                    Begin(Frame.Pong, received);
                    SendOutput(r.Take(PkValues.InRange((ulong)r.Remaining, 0, 32)));
                    break;
                case Frame.Pong:
                    OnPong(r);
                    break;
                case Frame.Key when transport.Datagrams == PkDatagrams.Udp:
                    (id, ownSeal, serverSeal) = (r.Bytes(8 * PkSeal.IdSize), new PkSeal(r.Take(PkSeal.KeySize)), new PkSeal(r.Take(PkSeal.KeySize)));
                    SendDatagram(Datagram.Probe, default);
                    break;
            }
        }

        private void OnUnreliable(ulong packetNumber, ArraySegment<byte> packet)
        {
            Stage(packet);
            DeliverStaged(packetNumber);
            consumed += CreditOf(packet);
            if (consumed - reported >= 4 && Status == PkStatus.Open)
            {
                Begin(Frame.Consumed, reported = consumed);
                SendOutput();
            }
        }

        // Returns what is between the id and the tag, or nothing if the tag is wrong.
        private ArraySegment<byte> Unseal(ArraySegment<byte> datagram, PkSeal seal)
        {
            int end = datagram.Count - PkSeal.TagSize;
            bool isRight = end >= PkSeal.IdSize && control.Reset(datagram.Slice(end)).BigEndian(8 * PkSeal.TagSize) == seal.Tag(datagram.Slice(0, end));
            return isRight ? datagram.Slice(PkSeal.IdSize, end - PkSeal.IdSize) : default;
        }

        // Reports whether a number has not been seen, and notes it.
        private bool Admit(ulong candidate)
        {
            if (candidate > newest)
            {
                (seen, newest) = (candidate - newest < 64 ? seen << (int)(candidate - newest) : 0, candidate);
            }
            ulong bit = candidate > 0 && newest - candidate < 64 ? 1UL << (int)(newest - candidate) : 0;
            bool isFresh = (bit & ~seen) != 0;
            seen |= bit;
            return isFresh;
        }

        private void OnDatagram(ArraySegment<byte> datagram)
        {
            var r = control.Reset(serverSeal is null ? datagram : Unseal(datagram, serverSeal));
            var (packetNumber, kind) = r.Remaining >= 5 ? (r.Bytes(32), (Datagram)r.Bytes(8)) : (0, Datagram.Probe);
            if (!Admit(packetNumber))
            {
                Stats.Dropped++;
                return;
            }
            if (++received == 1)
            {
                Begin(Frame.Pong, received); // so that the server need not wait for its next ping
                SendOutput();
            }
            if (kind == Datagram.Challenge && r.Remaining == 8)
            {
                SendDatagram(Datagram.Answer, r.Rest);
            }
            try
            {
                Stage(kind == Datagram.Packet ? r.Rest : default);
            }
            catch (PkException)
            {
                Stats.Dropped++;
                return;
            }
            DeliverStaged(packetNumber);
        }
    }
}

using System;
using System.Collections.Generic;

namespace PkRuntime
{
    // These are the frames that follow the handshake.
    public abstract partial class PkConnection
    {
        private const int PacketRoom = 1145; // bytes of messages, which fit a datagram inside QUIC
        private const int Window = 16; // flushes that the server may be behind
        private const int MostHeldReliable = 16 << 10; // bytes that may wait behind a shut window

        // The lineup is what is to go by the stream, in the order in which it was sent. While the
        // server is behind, unreliable messages wait there, and a newer flush of the same pipe
        // replaces them. A reliable message never overtakes them.
        internal PkOutbox gathered = new PkOutbox();
        private PkOutbox lineup = new PkOutbox(), spareLineup = new PkOutbox();

        private ulong number; // of the last datagram or unreliable frame
        private ulong spent, repaid; // credits of this side's unreliable frames
        private ulong consumed, reported; // credits of the server's
        private readonly Queue<(ulong Spent, ulong Weight)> unconfirmedFlushes = new Queue<(ulong, ulong)>(2 * Window);
        private ulong unconfirmedWeight;
        private ulong streamSent, streamPinged, streamConfirmed, reliableEnd; // bytes of the stream
        private readonly PkFlight flight = new PkFlight();

        private enum Frame { Reliable, Unreliable, Consumed, Ping, Pong, Close, Closed, Key, Handled, Probed }

        // A flush weighs the same, however many frames it was cut into.
        private bool IsWindowOpen => Math.Min(unconfirmedWeight, spent - repaid) < Window;

        // Returns the cost of an unreliable frame whose packet has size bytes.
        private static ulong CreditOf(int size) => 1 + ((ulong)size / 4096);

        private void Begin(Frame kind, ulong first)
        {
            output.Bytes((ulong)kind, 8);
            output.Uvarint(first);
        }

        private void SendControl(Frame kind, ulong value)
        {
            Begin(kind, value);
            SendOutput();
        }

        private void SendGathered()
        {
            Stats.Dropped += KeepLineup(0, dropsRenewed: true);
            for (int i = 0; i < gathered.Count; i++)
            {
                var port = gathered.Ports[i];
                if (GoesByDatagram(port))
                {
                    byDatagram.Add(gathered.Messages[i]);
                }
                else
                {
                    lineup.Add(port, gathered.Messages[i]);
                }
            }
            gathered.Clear();
            foreach (var port in ports)
            {
                port.Longest = 0;
            }
            SendLineup(Releasable(forcesReliable: false));
            SendDatagrams();
            if (hasSession && streamSent - streamPinged > PkFlight.MostUnpinged)
            {
                Ping(isPeriodic: false);
            }
        }

        // Keeps the lineup from start on, perhaps without the unreliable messages whose pipes have
        // newer ones. It returns how many of those it dropped.
        private int KeepLineup(int start, bool dropsRenewed)
        {
            int dropped = 0;
            for (int i = start; i < lineup.Count; i++)
            {
                var port = lineup.Ports[i];
                if (dropsRenewed && port.IsUnreliable && port.Longest > 0)
                {
                    dropped++;
                }
                else
                {
                    spareLineup.Add(port, lineup.Messages[i]);
                }
            }
            lineup.Clear();
            if (spareLineup.Count > 0)
            {
                (lineup, spareLineup) = (spareLineup, lineup);
            }
            return dropped;
        }

        // Returns how many messages of the lineup may go now.
        private int Releasable(bool forcesReliable)
        {
            if (IsWindowOpen)
            {
                return lineup.Count;
            }
            int firstHeld = lineup.Count, afterLastReliable = 0, reliableBytes = 0;
            for (int i = 0; i < lineup.Count; i++)
            {
                if (lineup.Ports[i].IsUnreliable)
                {
                    firstHeld = Math.Min(firstHeld, i);
                }
                else
                {
                    afterLastReliable = i + 1;
                    reliableBytes += lineup.Messages[i].Count;
                }
            }
            return forcesReliable || reliableBytes > MostHeldReliable ? afterLastReliable : firstHeld;
        }

        // Sends the first count messages of the lineup.
        private void SendLineup(int count)
        {
            int next = 0, runEnd = 0, unreliableBytes = 0;
            while (next < count)
            {
                // A frame holds messages of only one kind.
                bool isUnreliable = lineup.Ports[next].IsUnreliable;
                while (runEnd <= next || (runEnd < count && lineup.Ports[runEnd].IsUnreliable == lineup.Ports[runEnd - 1].IsUnreliable))
                {
                    runEnd++;
                }
                var packet = lineup.Messages.Packet(ref next, runEnd, Math.Min(PacketRoom, options.MaxPacket));
                if (isUnreliable)
                {
                    number++;
                    spent += CreditOf(packet.Count);
                    unreliableBytes += packet.Count;
                    Begin(Frame.Unreliable, number);
                    SendOutput(packet);
                }
                else
                {
                    output.Bytes((ulong)Frame.Reliable, hasSession ? 8 : 0);
                    SendOutput(packet);
                    reliableEnd = streamSent;
                }
            }
            if (unreliableBytes > 0)
            {
                unconfirmedFlushes.Enqueue((spent, CreditOf(unreliableBytes)));
                unconfirmedWeight += CreditOf(unreliableBytes);
            }
            KeepLineup(count, dropsRenewed: false);
        }

        private void OnConsumed(ulong credits)
        {
            repaid = PkValues.InRange(credits, 0, spent);
            while (unconfirmedFlushes.Count > 0 && unconfirmedFlushes.Peek().Spent <= repaid)
            {
                unconfirmedWeight -= unconfirmedFlushes.Dequeue().Weight;
            }
        }

        // Runs at each PingInterval.
        private void Tick()
        {
            SendLineup(Releasable(forcesReliable: true));
            ProbeIfQuiet();
            Ping(isPeriodic: true);
        }

        // The pong echoes the time, the bytes that came before the ping, how many of those were unconfirmed,
        // and for a periodic ping the counts of datagrams.
        private void Ping(bool isPeriodic)
        {
            streamPinged = streamSent;
            Begin(Frame.Ping, (ulong)clock.Elapsed.Ticks);
            output.Uvarint(streamSent);
            output.Uvarint(streamSent - streamConfirmed);
            if (isPeriodic)
            {
                output.Uvarint(path.Sent);
                output.Uvarint(path.SentLarge);
            }
            SendOutput();
        }

        private void OnPong(PkReader r)
        {
            path.Count(r.Uvarint());
            if (r.Remaining > 0)
            {
                var now = clock.Elapsed;
                var pingedAt = TimeSpan.FromTicks((long)PkValues.InRange(r.Uvarint(), 0, (ulong)now.Ticks));
                long change = (now - pingedAt - Stats.RoundTrip).Ticks;
                Stats.RoundTrip += TimeSpan.FromTicks(Stats.RoundTrip == TimeSpan.Zero ? change : change / 8);
                streamConfirmed = PkValues.InRange(r.Uvarint(), 0, streamSent);
                Stats.Unconfirmed = (long)(streamSent - streamConfirmed);
                Stats.Window = flight.MeasureWindow(now - pingedAt, r.Uvarint(), options.MaxQueue);
                if (r.Remaining > 0)
                {
                    // A ping may overtake the datagrams just before it.
                    var settled = pingedAt - TimeSpan.FromTicks(options.PingInterval.Ticks / 4);
                    ulong sent = r.Uvarint();
                    ulong sentLarge = r.Uvarint();
                    path.Report(settled, sent, sentLarge);
                }
            }
            Stats.Datagrams = path.IsUsable && HasDatagrams;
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
                var kind = hasSession && frame.Count > 0 ? (Frame)r.Bytes(8) : Frame.Reliable;
                OnFrame(kind, r);
            }
        }

        private void OnFrame(Frame kind, PkReader r)
        {
            switch (kind)
            {
                case Frame.Handled:
                    handledByServer = r.Uvarint();
                    break;
                case Frame.Close:
                    OnClose(r.Text(r.Take(PkValues.InRange((ulong)r.Remaining, 0, MaxReason)), ""));
                    break;
                case Frame.Closed when Status == PkStatus.Closing:
                    End(Unheard());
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
                    OnConsumed(r.Uvarint());
                    break;
                case Frame.Ping:
                    Begin(Frame.Pong, datagramsAccepted);
                    SendOutput(r.Take(PkValues.InRange((ulong)r.Remaining, 0, 32)));
                    break;
                case Frame.Pong:
                    OnPong(r);
                    break;
                case Frame.Key when transport.Datagrams == PkDatagrams.Udp:
                    OnKey(r);
                    break;
            }
        }

        // Confirms the server's close. The server then ends the stream.
        private void OnClose(string text)
        {
            reason = text;
            hasServerClosed = true;

            // An older server gives no count, but it cannot have handled what has not left.
            ulong unsent = (ulong)gathered.Ports.FindAll(port => !port.IsUnreliable).Count;
            handledByServer = Math.Min(handledByServer, accepted - unsent);
            output.Bytes((ulong)Frame.Closed, 8);
            SendOutput();
            StartClosing(options.Timeout);
        }

        private void OnUnreliable(ulong packetNumber, ArraySegment<byte> packet)
        {
            Stage(packet);
            DeliverStaged(packetNumber);
            consumed += CreditOf(packet.Count);
            if (consumed - reported >= 4 && Status == PkStatus.Open)
            {
                reported = consumed;
                SendControl(Frame.Consumed, consumed);
            }
        }
    }

    // Learns from pongs how many bytes a transfer may leave unconfirmed.
    internal sealed class PkFlight
    {
        internal const int LeastWindow = 20 << 10; // lets a part of 16 KB follow another at once
        internal const int MostUnpinged = 8 << 10; // bytes after which a ping keeps Stats.Unconfirmed fresh
        private TimeSpan leastTrip = TimeSpan.MaxValue;

        // Takes the round trip of a ping, and the unconfirmed bytes that were ahead of it.
        internal long MeasureWindow(TimeSpan trip, ulong bytesAhead, int most)
        {
            // Routes change, so a ping that had no transfer ahead of it may also raise the least round trip.
            if (trip < leastTrip || bytesAhead < MostUnpinged)
            {
                leastTrip = trip;
            }
            // Other messages may have to wait for 25 ms and a quarter of a round trip.
            double span = (1.25 * leastTrip.TotalMilliseconds) + 25;
            double rate = bytesAhead / Math.Max(trip.TotalMilliseconds, 1);
            return (long)Math.Max(LeastWindow, Math.Min(rate * span, most));
        }
    }
}

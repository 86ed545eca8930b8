using System;

namespace PkRuntime
{
    // These are the datagrams beside the stream.
    public abstract partial class PkConnection
    {
        private const int DatagramHeader = 5, ChallengeSize = 8, LongestDatagram = 1472;
        private readonly PkBatch byDatagram = new PkBatch();
        private readonly PkPath path = new PkPath();
        private ulong sentAtTick, datagramsAccepted;
        private ulong newest, seen; // the greatest number received, and a bit for it and each of the 63 before
        private ulong id;
        private PkSeal? ownSeal, serverSeal;

        private enum Datagram { Packet, Probe, Challenge, Answer }

        private bool HasDatagrams => ownSeal != null || (hasSession && transport.Datagrams == PkDatagrams.Secure);

        // The bytes of messages that fit a datagram.
        private int DatagramRoom
        {
            get
            {
                const int SafeRoom = PkPath.SafeSize - DatagramHeader - PkSeal.IdSize - PkSeal.TagSize;
                return Math.Min(path.LosesLarge ? SafeRoom : PacketRoom, options.MaxPacket);
            }
        }

        // The messages of one pipe in one flush all go the same way, so that none overtakes another.
        private bool GoesByDatagram(PkPort port)
        {
            bool hasNumbersLeft = number < uint.MaxValue - (1UL << 20);
            return port.IsUnreliable && Stats.Datagrams && hasNumbersLeft && port.Longest <= DatagramRoom;
        }

        private void SendDatagrams()
        {
            int next = 0;
            while (next < byDatagram.Count)
            {
                SendDatagram(Datagram.Packet, byDatagram.Packet(ref next, byDatagram.Count, DatagramRoom));
            }
            byDatagram.Clear();
        }

        private void SendDatagram(Datagram kind, ArraySegment<byte> payload)
        {
            number++;
            output.Bytes(id, ownSeal is null ? 0 : 8 * PkSeal.IdSize);
            output.Bytes(number, 32);
            output.Bytes((ulong)kind, 8);
            output.WriteRawBytes(payload);
            output.Zeros(kind == Datagram.Probe ? ChallengeSize : 0); // so that the server may answer with a challenge
            if (ownSeal != null)
            {
                output.BigEndian(ownSeal.Tag(output.Written), 8 * PkSeal.TagSize);
            }
            path.Add(clock.Elapsed, output.Length);
            Stats.BytesSent += output.Length;
            transport.SendDatagram(output.Written);
            output.Reset();
        }

        // The next pong needs some datagram to count.
        private void ProbeIfQuiet()
        {
            if (HasDatagrams && path.Sent == sentAtTick)
            {
                SendDatagram(Datagram.Probe, default);
            }
            sentAtTick = path.Sent;
        }

        private void OnKey(PkReader r)
        {
            id = r.Bytes(8 * PkSeal.IdSize);
            ownSeal = new PkSeal(r.Take(PkSeal.KeySize));
            serverSeal = new PkSeal(r.Take(PkSeal.KeySize));
            SendDatagram(Datagram.Probe, default);
        }

        // Returns what is between the id and the tag, or nothing if the tag is wrong.
        private ArraySegment<byte> Unseal(ArraySegment<byte> datagram, PkSeal seal)
        {
            int end = datagram.Count - PkSeal.TagSize;
            if (end < PkSeal.IdSize)
            {
                return default;
            }
            ulong tag = control.Reset(datagram.Slice(end)).BigEndian(8 * PkSeal.TagSize);
            return tag == seal.Tag(datagram.Slice(0, end)) ? datagram.Slice(PkSeal.IdSize, end - PkSeal.IdSize) : default;
        }

        // Reports whether a number has not been seen, and notes it.
        private bool Admit(ulong candidate)
        {
            if (candidate > newest)
            {
                seen = candidate - newest < 64 ? seen << (int)(candidate - newest) : 0;
                newest = candidate;
            }
            if (candidate == 0 || newest - candidate >= 64)
            {
                return false;
            }
            ulong bit = 1UL << (int)(newest - candidate);
            bool isFresh = (seen & bit) == 0;
            seen |= bit;
            return isFresh;
        }

        private void OnDatagram(ArraySegment<byte> datagram)
        {
            var r = control.Reset(serverSeal is null ? datagram : Unseal(datagram, serverSeal));
            bool isWellFormed = r.Remaining >= DatagramHeader && datagram.Count <= LongestDatagram;
            ulong packetNumber = isWellFormed ? r.Bytes(32) : 0;
            bool isFresh = Admit(packetNumber);
            if (!isFresh)
            {
                Stats.Dropped++;
                return;
            }
            heard = clock.Elapsed;
            datagramsAccepted++;
            if (datagramsAccepted == 1)
            {
                // The server need not wait for its next ping, and learns that probes are answered.
                SendControl(Frame.Pong, datagramsAccepted);
                SendControl(Frame.Probed, 0);
            }

            var kind = (Datagram)r.Bytes(8);
            if (kind == Datagram.Packet)
            {
                OnDatagramPacket(packetNumber, r.Rest);
            }
            else if (kind == Datagram.Probe && r.Remaining > ChallengeSize)
            {
                SendControl(Frame.Probed, (ulong)r.Remaining);
            }
            else if (kind == Datagram.Challenge && r.Remaining == ChallengeSize)
            {
                SendDatagram(Datagram.Answer, r.Rest);
            }
        }

        private void OnDatagramPacket(ulong packetNumber, ArraySegment<byte> packet)
        {
            try
            {
                Stage(packet);
            }
            catch (PkException)
            {
                Stats.Dropped++;
                return;
            }
            DeliverStaged(packetNumber);
        }
    }

    // What is known of whether this side's datagrams get through, from the counts that pongs carry.
    internal sealed class PkPath
    {
        // What the least MTU of IPv4 leaves for a datagram.
        internal const int SafeSize = 548;

        private const int MissesAllowed = 2, MostStrikes = 3;
        private const int FirstRetryWait = 60, LastRetryWait = 1200; // reports
        private ulong arrived;
        private ulong sentSinceRise; // These cannot be in the server's last count.
        private TimeSpan enoughSentAt; // when sentSinceRise passed MissesAllowed
        private ulong lastArrived, lastLost, lastSentLarge; // as of the last report
        private int strikes;
        private int untilRetry, retryWait; // reports

        internal ulong Sent { get; private set; }

        internal ulong SentLarge { get; private set; }

        internal bool IsUsable { get; private set; }

        // Whether the losses have matched the datagrams above SafeSize several times running.
        internal bool LosesLarge => strikes >= MostStrikes;

        internal void Add(TimeSpan now, int size)
        {
            Sent++;
            SentLarge += size > SafeSize ? 1UL : 0;
            sentSinceRise++;
            if (sentSinceRise == MissesAllowed + 1)
            {
                enoughSentAt = now;
            }
        }

        // Takes the server's count of the datagrams that it has accepted.
        internal void Count(ulong count)
        {
            if (count > arrived)
            {
                arrived = count;
                sentSinceRise = 0;
                IsUsable = true;
            }
        }

        // Takes what had been sent by a periodic ping. The count should include any datagram from before settled.
        internal void Report(TimeSpan settled, ulong sent, ulong sentLarge)
        {
            bool goesDark = IsUsable && sentSinceRise > MissesAllowed && enoughSentAt <= settled;
            IsUsable &= !goesDark;

            // A late ping understates the loss, so only a new high is news.
            ulong lost = Math.Max(lastLost, sent - Math.Min(sent, arrived));
            ulong newlyLarge = PkValues.InRange(sentLarge, lastSentLarge, SentLarge) - lastSentLarge;
            if (LosesLarge)
            {
                AwaitRetry();
            }
            else if (newlyLarge > 0)
            {
                bool lostAsMany = 4.0 * (lost - lastLost) >= 3.0 * newlyLarge;
                if (!lostAsMany)
                {
                    strikes = 0;
                }
                else if (arrived > lastArrived || goesDark)
                {
                    Strike(); // A long outage counts only once.
                }
            }
            lastArrived = arrived;
            lastLost = lost;
            lastSentLarge = sentLarge;
        }

        private void Strike()
        {
            strikes++;
            if (LosesLarge)
            {
                retryWait = Math.Clamp(2 * retryWait, FirstRetryWait, LastRetryWait);
                untilRetry = retryWait;
            }
        }

        // The path may have mended. Large datagrams are lost if it has not, so the tries are
        // far apart, and one more strike ends a try.
        private void AwaitRetry()
        {
            untilRetry--;
            if (untilRetry == 0)
            {
                strikes = MostStrikes - 1;
            }
        }
    }
}

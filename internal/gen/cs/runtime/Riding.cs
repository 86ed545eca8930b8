using System;
using System.Diagnostics;

namespace PkRuntime
{
    /// <summary>A connection on which the messages of some pipes wait for other traffic, and share its packet.</summary>
    public abstract class PkRidingConnection : PkConnection
    {
        private const int MaxRideWait = 45; // milliseconds; with the wait for the next Poll, it is about 60
        private readonly PkOutbox riders = new PkOutbox();
        private readonly Stopwatch waited = new Stopwatch(); // by the oldest rider

        private protected PkRidingConnection(IPkTransport transport, PkOptions? options, int version)
            : base(transport, options, version)
        {
        }

        /// <inheritdoc/>
        public override void Flush()
        {
            if (riders.Count > 0 && (waited.ElapsedMilliseconds >= MaxRideWait || HasRide()))
            {
                Board();
            }
            base.Flush();
        }

        /// <inheritdoc/>
        public override void Close(string reason = "")
        {
            Board();
            base.Close(reason);
        }

        // Is Gather for a pipe that rides. On a connection with no session the pipe is reliable, and does not wait.
        private protected bool GatherRider<T>(PkPort<T> port, T value)
        {
            if (!port.IsUnreliable)
            {
                return Gather(port, value);
            }
            if (riders.Count == 0)
            {
                waited.Restart();
            }

            // Gather adds to the next flush, so the riders stand in for that meanwhile.
            var (flush, longest) = (gathered, port.Longest);
            gathered = riders;
            try
            {
                return Gather(port, value);
            }
            finally
            {
                (gathered, port.Longest) = (flush, longest);
            }
        }

        // Reports whether the next flush sends something by the way that riders go.
        private bool HasRide() => Stats.Datagrams ? gathered.Ports.Exists(port => port.IsUnreliable) : gathered.Count > 0;

        // Adds the riders to the next flush.
        private void Board()
        {
            for (int i = 0; i < riders.Count; i++)
            {
                var port = riders.Ports[i];
                gathered.Add(port, riders.Messages[i]);
                port.Longest = Math.Max(port.Longest, riders.Messages[i].Count);
            }
            riders.Clear();
        }
    }
}

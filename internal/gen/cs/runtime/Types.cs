using System;

namespace PkRuntime
{
    /// <summary>A Go time, whole. The default is Go's zero, the start of the year 1.</summary>
    public readonly struct PkTime : IEquatable<PkTime>
    {
        private const long UnixEpoch = 62135596800; // in seconds since the year 1
        private const int NanosPerTick = 100, MostNanos = 999999999, NanosPerSecond = 1000000000;
        private readonly long sinceYearOne;

        /// <summary>Makes a time from the seconds since 1970, and 0 to 999,999,999 nanoseconds more.</summary>
        public PkTime(long seconds, int nanos)
        {
            sinceYearOne = unchecked(seconds + UnixEpoch);
            Nanos = nanos;
        }

        /// <summary>Makes a time from a .NET time.</summary>
        public PkTime(DateTimeOffset time)
        {
            sinceYearOne = time.UtcTicks / TimeSpan.TicksPerSecond;
            Nanos = (int)(time.UtcTicks % TimeSpan.TicksPerSecond) * NanosPerTick;
        }

        /// <summary>The seconds since 1970.</summary>
        public long Seconds => unchecked(sinceYearOne - UnixEpoch);

        /// <summary>The nanoseconds after Seconds.</summary>
        public int Nanos { get; }

        /// <summary>Compares two times.</summary>
        public static bool operator ==(PkTime a, PkTime b) => a.Equals(b);

        /// <summary>Compares two times.</summary>
        public static bool operator !=(PkTime a, PkTime b) => !a.Equals(b);

        /// <summary>Returns the time to the 100 ns below. It throws outside the years 1 to 9999.</summary>
        public DateTimeOffset ToDateTimeOffset() => DateTimeOffset.FromUnixTimeSeconds(Seconds).AddTicks(Nanos / NanosPerTick);

        /// <inheritdoc/>
        public bool Equals(PkTime other) => sinceYearOne == other.sinceYearOne && Nanos == other.Nanos;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PkTime other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(sinceYearOne, Nanos);

        internal static PkTime Read(PkReader r)
        {
            bool hasNanos = r.Bit();
            long seconds = PkValues.Signed(r.Varint());
            return new PkTime(seconds, hasNanos ? (int)PkValues.InRange(r.Bytes(32), 0, MostNanos) : 0);
        }

        // Returns the time that lies so many steps after 1970. A step is in nanoseconds, and
        // divides a second or is whole seconds.
        internal static PkTime After(long steps, long step)
        {
            if (step >= NanosPerSecond)
            {
                return new PkTime(steps * (step / NanosPerSecond), 0);
            }
            long perSecond = NanosPerSecond / step;
            long seconds = FloorDivide(steps, perSecond);
            return new PkTime(seconds, (int)(unchecked(steps - (seconds * perSecond)) * step));
        }

        // Undoes After, and rounds towards the past.
        internal long Steps(long step)
        {
            long nanos = PkValues.Fit(Nanos, 0, MostNanos);
            if (step >= NanosPerSecond)
            {
                return FloorDivide(Seconds, step / NanosPerSecond);
            }
            long perSecond = NanosPerSecond / step;
            long steps = unchecked((Seconds * perSecond) + (nanos / step));

            // A count that has wrapped around leads back to another second.
            return FloorDivide(steps, perSecond) == Seconds ? steps : throw new PkException(PkErrorKind.Range, "the time is too many steps from 1970");
        }

        internal void Write(PkWriter w)
        {
            bool hasNanos = PkValues.Fit(Nanos, 0, MostNanos) > 0;
            w.Bit(hasNanos);
            w.Varint(PkValues.Code(Seconds));
            if (hasNanos)
            {
                w.Bytes((ulong)Nanos, 32);
            }
        }

        private static long FloorDivide(long dividend, long divisor) => (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
    }

    /// <summary>What a pointer points to, where the target can itself be null.</summary>
    public sealed class PkBox<T>
    {
        /// <summary>Makes a box.</summary>
        public PkBox(T value) => Value = value;

        /// <summary>What is in it.</summary>
        public T Value { get; set; }
    }
}

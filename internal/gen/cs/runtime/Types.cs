using System;

#pragma warning disable CA1051 // Engines need fields: a property cannot have one component set.

namespace PkRuntime
{
    /// <summary>A Go time, whole. The default is Go's zero, the start of the year 1.</summary>
    public readonly struct PkTime : IEquatable<PkTime>
    {
        private const long UnixEpoch = 62135596800;
        private readonly long sinceYearOne;

        /// <summary>Makes one of the seconds since 1970, and 0 to 999,999,999 nanoseconds more.</summary>
        public PkTime(long seconds, int nanos) => (sinceYearOne, Nanos) = (unchecked(seconds + UnixEpoch), nanos);

        /// <summary>Makes one of a .NET time.</summary>
        public PkTime(DateTimeOffset time) => (sinceYearOne, Nanos) = (time.UtcTicks / TimeSpan.TicksPerSecond, (int)(time.UtcTicks % TimeSpan.TicksPerSecond) * 100);

        /// <summary>The seconds since 1970.</summary>
        public long Seconds => unchecked(sinceYearOne - UnixEpoch);

        /// <summary>The nanoseconds after Seconds.</summary>
        public int Nanos { get; }

        /// <summary>Compares two times.</summary>
        public static bool operator ==(PkTime a, PkTime b) => a.Equals(b);

        /// <summary>Compares two times.</summary>
        public static bool operator !=(PkTime a, PkTime b) => !a.Equals(b);

        /// <summary>Returns the time to the 100 ns below. It throws outside the years 1 to 9999.</summary>
        public DateTimeOffset ToDateTimeOffset() => DateTimeOffset.FromUnixTimeSeconds(Seconds).AddTicks(Nanos / 100);

        /// <inheritdoc/>
        public bool Equals(PkTime other) => sinceYearOne == other.sinceYearOne && Nanos == other.Nanos;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PkTime other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(sinceYearOne, Nanos);

        internal static PkTime Read(PkReader r)
        {
            bool hasNanos = r.Bit();
            return new PkTime(PkValues.Signed(r.Varint()), hasNanos ? (int)PkValues.InRange(r.Bytes(32), 0, 999999999) : 0);
        }

        internal void Write(PkWriter w)
        {
            w.Bit(PkValues.Fit(Nanos, 0, 999999999) > 0);
            w.Varint(PkValues.Code(Seconds));
            w.Bytes((ulong)Nanos, Nanos > 0 ? 32 : 0);
        }
    }

    /// <summary>What a pointer points to, where that can itself be null.</summary>
    public sealed class PkBox<T>
    {
        /// <summary>Makes a box.</summary>
        public PkBox(T value) => Value = value;

        /// <summary>What is in it.</summary>
        public T Value { get; set; }
    }

    /// <summary>Go's pk.Vector2. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkVector2
    {
        /// <summary>A component.</summary>
        public float X, Y;

        /// <summary>Makes one.</summary>
        public PkVector2(float x, float y) => (X, Y) = (x, y);

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector2(global::System.Numerics.Vector2 v) => new PkVector2(v.X, v.Y);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::System.Numerics.Vector2(PkVector2 v) => new global::System.Numerics.Vector2(v.X, v.Y);
#if UNITY_5_3_OR_NEWER

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector2(global::UnityEngine.Vector2 v) => new PkVector2(v.x, v.y);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::UnityEngine.Vector2(PkVector2 v) => new global::UnityEngine.Vector2(v.X, v.Y);
#endif
#if GODOT4

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector2(global::Godot.Vector2 v) => new PkVector2(v.X, v.Y);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Vector2(PkVector2 v) => new global::Godot.Vector2(v.X, v.Y);
#endif
    }

    /// <summary>Go's pk.Vector3. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkVector3
    {
        /// <summary>A component.</summary>
        public float X, Y, Z;

        /// <summary>Makes one.</summary>
        public PkVector3(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector3(global::System.Numerics.Vector3 v) => new PkVector3(v.X, v.Y, v.Z);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::System.Numerics.Vector3(PkVector3 v) => new global::System.Numerics.Vector3(v.X, v.Y, v.Z);
#if UNITY_5_3_OR_NEWER

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector3(global::UnityEngine.Vector3 v) => new PkVector3(v.x, v.y, v.z);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::UnityEngine.Vector3(PkVector3 v) => new global::UnityEngine.Vector3(v.X, v.Y, v.Z);
#endif
#if GODOT4

        /// <summary>Copies the components.</summary>
        public static implicit operator PkVector3(global::Godot.Vector3 v) => new PkVector3(v.X, v.Y, v.Z);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Vector3(PkVector3 v) => new global::Godot.Vector3(v.X, v.Y, v.Z);
#endif
    }

    /// <summary>Go's pk.Quaternion. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkQuaternion
    {
        /// <summary>A component.</summary>
        public float X, Y, Z, W;

        /// <summary>Makes one.</summary>
        public PkQuaternion(float x, float y, float z, float w) => (X, Y, Z, W) = (x, y, z, w);

        /// <summary>Copies the components.</summary>
        public static implicit operator PkQuaternion(global::System.Numerics.Quaternion v) => new PkQuaternion(v.X, v.Y, v.Z, v.W);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::System.Numerics.Quaternion(PkQuaternion v) => new global::System.Numerics.Quaternion(v.X, v.Y, v.Z, v.W);
#if UNITY_5_3_OR_NEWER

        /// <summary>Copies the components.</summary>
        public static implicit operator PkQuaternion(global::UnityEngine.Quaternion v) => new PkQuaternion(v.x, v.y, v.z, v.w);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::UnityEngine.Quaternion(PkQuaternion v) => new global::UnityEngine.Quaternion(v.X, v.Y, v.Z, v.W);
#endif
#if GODOT4

        /// <summary>Copies the components.</summary>
        public static implicit operator PkQuaternion(global::Godot.Quaternion v) => new PkQuaternion(v.X, v.Y, v.Z, v.W);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Quaternion(PkQuaternion v) => new global::Godot.Quaternion(v.X, v.Y, v.Z, v.W);
#endif
    }
}

#pragma warning disable CA1051 // Engines need fields: a property cannot have one component set.

namespace PkRuntime
{
    /// <summary>Go's pk.Vector2. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkVector2
    {
        /// <summary>A component.</summary>
        public float X, Y;

        /// <summary>Makes a vector.</summary>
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

        /// <summary>Copies the components. They are rounded if Godot is built for double precision.</summary>
        public static implicit operator PkVector2(global::Godot.Vector2 v) => new PkVector2((float)v.X, (float)v.Y);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Vector2(PkVector2 v) => new global::Godot.Vector2(v.X, v.Y);
#endif
    }

    /// <summary>Go's pk.Vector3. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkVector3
    {
        /// <summary>A component.</summary>
        public float X, Y, Z;

        /// <summary>Makes a vector.</summary>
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

        /// <summary>Copies the components. They are rounded if Godot is built for double precision.</summary>
        public static implicit operator PkVector3(global::Godot.Vector3 v) => new PkVector3((float)v.X, (float)v.Y, (float)v.Z);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Vector3(PkVector3 v) => new global::Godot.Vector3(v.X, v.Y, v.Z);
#endif
    }

    /// <summary>Go's pk.Quaternion. It converts to and from an engine's, and no axis is flipped.</summary>
    public struct PkQuaternion
    {
        /// <summary>A component.</summary>
        public float X, Y, Z, W;

        /// <summary>Makes a quaternion.</summary>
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

        /// <summary>Copies the components. They are rounded if Godot is built for double precision.</summary>
        public static implicit operator PkQuaternion(global::Godot.Quaternion v) => new PkQuaternion((float)v.X, (float)v.Y, (float)v.Z, (float)v.W);

        /// <summary>Copies the components.</summary>
        public static implicit operator global::Godot.Quaternion(PkQuaternion v) => new global::Godot.Quaternion(v.X, v.Y, v.Z, v.W);
#endif
    }
}

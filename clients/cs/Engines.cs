#pragma warning disable CA1051, CA1822, IDE1006 // These are the engines' own shapes.

// Declarations of the few types of each engine that a client, or the example in the docs, uses.
namespace UnityEngine
{
    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y) => (this.x, this.y) = (x, y);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
    }

    public class MonoBehaviour
    {
    }

    public static class Debug
    {
        public static void Log(object message) => System.Console.WriteLine(message);
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }
    }
}

namespace Godot
{
#if GODOT_REAL_T_IS_DOUBLE
    using Real = System.Double;
#else
    using Real = System.Single;
#endif

    public struct Vector2
    {
        public Real X, Y;

        public Vector2(Real x, Real y) => (X, Y) = (x, y);
    }

    public struct Vector3
    {
        public Real X, Y, Z;

        public Vector3(Real x, Real y, Real z) => (X, Y, Z) = (x, y, z);
    }

    public struct Quaternion
    {
        public Real X, Y, Z, W;

        public Quaternion(Real x, Real y, Real z, Real w) => (X, Y, Z, W) = (x, y, z, w);
    }
}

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

    public static class Input
    {
        public static float GetAxis(string name) => name.Length;
    }
}

namespace Godot
{
    public struct Vector2
    {
        public float X, Y;

        public Vector2(float x, float y) => (X, Y) = (x, y);
    }

    public struct Vector3
    {
        public float X, Y, Z;

        public Vector3(float x, float y, float z) => (X, Y, Z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float X, Y, Z, W;

        public Quaternion(float x, float y, float z, float w) => (X, Y, Z, W) = (x, y, z, w);
    }
}

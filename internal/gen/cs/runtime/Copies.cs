using System;
using System.Runtime.CompilerServices;

namespace PkRuntime
{
    /// <summary>A Go struct or a case of a union, which can be copied.</summary>
    public abstract class PkCloneable<T>
        where T : PkCloneable<T>
    {
        // The objects that this value once held. Its name must not clash with a game's own members.
        private protected PkSpares? pkSpares;

        private protected PkCloneable()
        {
        }

        /// <summary>Returns a copy that shares no object with this one. It is how a game keeps a message.</summary>
        public T Clone()
        {
            PkSpares? none = null;
            return CopyTo(null, ref none, nameof(Clone));
        }

        // Copies this value into another, or into a new value if that is null, and returns the copy.
        private protected abstract T PkCopy(PkReader r, T? into);

        private protected void PkCopyFrom(T other)
        {
            if (other is null)
            {
                throw new PkException(PkErrorKind.Type, "there is nothing to copy from null", "CopyFrom");
            }
            if (!ReferenceEquals(other, this))
            {
                other.CopyTo((T)this, ref pkSpares, "CopyFrom");
            }
        }

        private T CopyTo(T? into, ref PkSpares? spares, string method)
        {
            var r = PkIdle.BorrowReader(default, spares);
            try
            {
                return PkCopy(r, into);
            }
            catch (Exception cause)
            {
                throw r.Explain(cause, method, PkErrorKind.Range);
            }
            finally
            {
                spares = PkIdle.GiveBack(r);
            }
        }
    }

    /// <summary>A Go struct.</summary>
    public abstract class PkObject<T> : PkCloneable<T>
        where T : PkObject<T>
    {
        private protected PkObject()
        {
        }

        /// <summary>Makes this a copy of other, and reuses the objects that it holds. Neither may be a part of the other.</summary>
        public void CopyFrom(T other) => PkCopyFrom(other);
    }

    internal static class PkCopies
    {
        // A game may have put one object in both values. Reusing it would leave it shared, and would empty a map.
        internal static bool AreOneObject(object? source, object? old) => ReferenceEquals(source, old);

        // The compiler picks these two for a struct, which would otherwise be boxed.
        internal static bool AreOneObject<T>(T source, T old) where T : struct => false;

        internal static bool AreOneObject<T>(T? source, T? old) where T : struct => false;

        // Copies a value of a type that the game declares. If it may hold objects, only the
        // game's translator knows how to reach them, so it is written and read back.
        internal static T Translated<T>(T source, T old, Action<PkWriter, T> write, Func<PkReader, T, T> read)
        {
            if (!RuntimeHelpers.IsReferenceOrContainsReferences<T>())
            {
                return source;
            }
            var w = PkIdle.BorrowWriter();
            write(w, source);
            var r = PkIdle.BorrowReader(w.Written, null);
            var copy = read(r, old);
            PkIdle.GiveBack(r);
            PkIdle.GiveBack(w);
            return copy;
        }
    }
}

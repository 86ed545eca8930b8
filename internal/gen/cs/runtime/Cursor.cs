using System;
using System.Runtime.CompilerServices;

namespace PkRuntime
{
    /// <summary>Limits that hold for every message of this client.</summary>
    public static class PkLimits
    {
#if ENABLE_IL2CPP
        // IL2CPP always says that the stack has room, and an overflow ends the process.
        private const int DefaultMaxDepth = 128;
#else
        private const int DefaultMaxDepth = 1000;
#endif

        /// <summary>How deep values may nest: 1,000 at first, or 128 under IL2CPP. Set it before any message is handled.</summary>
        public static int MaxDepth { get; set; } = DefaultMaxDepth;
    }

    /// <summary>What a reader and a writer share: the depth, the path of a failure, and spare objects.</summary>
    public abstract class PkCursor
    {
        private const int LevelsBetweenStackChecks = 8;
        private string path = "";
        private int depth;

        private protected PkCursor()
        {
        }

        /// <summary>The version in use. It is int.MaxValue where none was agreed or given, which stands for the newest.</summary>
        public int Version { get; private set; } = int.MaxValue;

        internal PkSpares? Spares { get; set; }

        internal PkCursor In(int version)
        {
            Version = version;
            return this;
        }

        internal void Enter()
        {
            depth++;

            // A thread may have a small stack. .NET cannot catch an overflow, but sees it coming.
            // Mono does not see it coming, but can catch it, which Explain relies on.
            bool isStackLow = depth % LevelsBetweenStackChecks == 0 && !RuntimeHelpers.TryEnsureSufficientExecutionStack();
            if (depth > PkLimits.MaxDepth || isStackLow)
            {
                throw new PkException(PkErrorKind.Limit, "values nest too deep");
            }
        }

        internal void Leave() => depth--;

        // Is an exception filter. It adds a step to the front of the path, and catches nothing.
        // IL2CPP runs filters later than .NET does, but still before the catch that reads the path.
        internal bool Trace(string step)
        {
            path = step + path;
            return false;
        }

        internal bool Trace(int index) => Trace(FormattableString.Invariant($"[{index}]"));

        // Returns the exception for a failure, with its whole path. A cause that is no PkException
        // comes from a null in the value or from a translator, and is given the usual kind.
        internal PkException Explain(Exception cause, string root, PkErrorKind usual)
        {
            if (cause is PkException known)
            {
                return new PkException(known.Kind, known.Detail, (root + path + known.Path).TrimEnd('.'), known.InnerException);
            }
            var kind = cause is StackOverflowException ? PkErrorKind.Limit : usual;
            return new PkException(kind, cause.Message, root + path, cause);
        }

        internal T Reuse<T>(PkKind<T> kind) => Spares is null ? kind.Make() : Spares.Take(kind);

        internal void Retire<T>(PkKind<T> kind, T value)
        {
            Spares ??= new PkSpares();
            Spares.Of(kind).Add(value);
        }

        private protected void Restart()
        {
            path = "";
            depth = 0;
        }
    }
}

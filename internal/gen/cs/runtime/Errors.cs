using System;

namespace PkRuntime
{
    /// <summary>What went wrong.</summary>
    public enum PkErrorKind
    {
        /// <summary>A value cannot be encoded.</summary>
        Range,
        /// <summary>The input ends early.</summary>
        Truncated,
        /// <summary>No encoder writes such input.</summary>
        Invalid,
        /// <summary>It is too long, too deep, or needs too much memory.</summary>
        Limit,
        /// <summary>The two sides have different protocols.</summary>
        Mismatch,
        /// <summary>The connection has failed.</summary>
        Closed,
        /// <summary>The server answered a call with an error.</summary>
        Remote,
        /// <summary>A mistake in how the client is used.</summary>
        Type,
    }

    /// <summary>Every failure of this client.</summary>
    public sealed class PkException : Exception
    {
        /// <summary>Makes one, as a translator does to refuse a value.</summary>
        public PkException(PkErrorKind kind, string detail, string path = "", Exception? cause = null)
            : base(path.Length == 0 ? detail : (path.Length > 240 ? "..." + path.Substring(path.Length - 240) : path) + ": " + detail, cause)
        {
            Kind = kind;
            Detail = detail;
            Path = path;
        }

        /// <summary>What went wrong.</summary>
        public PkErrorKind Kind { get; }

        /// <summary>The cause, without the path.</summary>
        public string Detail { get; }

        /// <summary>Such as "Snapshot.Entities[3].Health".</summary>
        public string Path { get; }

        /// <summary>Connect's code, such as "not_found", for the error of a call.</summary>
        public string Code { get; internal set; } = "";

        internal static PkException Invalid(string detail) => new PkException(PkErrorKind.Invalid, detail);

        internal static PkException Truncated() => new PkException(PkErrorKind.Truncated, "the input ends early");

        internal static PkException Refused(object value, FormattableString allowed) =>
            new PkException(PkErrorKind.Range, FormattableString.Invariant($"{value} is not ") + FormattableString.Invariant(allowed));
    }

    /// <summary>What a reader and a writer share.</summary>
    public abstract class PkCursor
    {
        private const int MaxDepth = 1000;
        private string path = "";
        private int depth;

        private protected PkCursor()
        {
        }

        internal PkSpares? Spares { get; set; }

        internal void Enter()
        {
            // A thread may have a small stack. .NET cannot catch an overflow; Mono can, and does not see one coming.
            if (++depth > MaxDepth || (depth % 8 == 0 && !System.Runtime.CompilerServices.RuntimeHelpers.TryEnsureSufficientExecutionStack()))
            {
                throw new PkException(PkErrorKind.Limit, "values nest too deep");
            }
        }

        internal void Leave() => depth--;

        // An exception filter, which notes a step of the path and catches nothing.
        internal bool Trace(string step)
        {
            path = step + path;
            return false;
        }

        internal bool Trace(int index) => Trace(FormattableString.Invariant($"[{index}]"));

        // Any other exception, as from a null, is a value that cannot be encoded or a translator's refusal.
        internal PkException Explain(Exception cause, string root, PkErrorKind usual) => cause is PkException known
            ? new PkException(known.Kind, known.Detail, (root + path + known.Path).TrimEnd('.'), known.InnerException)
            : new PkException(cause is StackOverflowException ? PkErrorKind.Limit : usual, cause.Message, root + path, cause);

        internal T Reuse<T>(PkKind<T> kind) => Spares is null ? kind.Make() : Spares.Take(kind);

        internal void Retire<T>(PkKind<T> kind, T value) => (Spares ??= new PkSpares()).Of(kind).Add(value);

        private protected void Restart()
        {
            path = "";
            depth = 0;
        }
    }
}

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
        /// <summary>A message is too long, nests too deep, or needs too much memory.</summary>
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
        private const int LongestPathShown = 240;

        /// <summary>Makes an exception, as a translator does to refuse a value.</summary>
        public PkException(PkErrorKind kind, string detail, string path = "", Exception? cause = null)
            : base(Describe(path, detail), cause)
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

        /// <summary>Set if a handshake failed because of the versions or the pipes.</summary>
        public PkMismatch? Mismatch { get; internal set; }

        internal static PkException Invalid(string detail) => new PkException(PkErrorKind.Invalid, detail);

        internal static PkException Truncated() => new PkException(PkErrorKind.Truncated, "the input ends early");

        internal static PkException Refused(object value, FormattableString allowed) =>
            new PkException(PkErrorKind.Range, FormattableString.Invariant($"{value} is not ") + FormattableString.Invariant(allowed));

        private static string Describe(string path, string detail)
        {
            if (path.Length > LongestPathShown)
            {
                path = "..." + path.Substring(path.Length - LongestPathShown);
            }
            return path.Length == 0 ? detail : path + ": " + detail;
        }
    }
}

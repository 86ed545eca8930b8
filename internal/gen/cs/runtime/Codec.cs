using System;
using System.Collections.Generic;

namespace PkRuntime
{
    /// <summary>A Go struct that can be sent by itself.</summary>
    public abstract class PkMessage<T> : PkObject<T>
        where T : PkMessage<T>
    {
        private protected PkMessage()
        {
        }

        private protected abstract PkCodec<T> PkCodec { get; }

        /// <summary>Returns the message in a new array.</summary>
        public byte[] Encode() => PkCodec.Encode((T)this);

        /// <summary>Appends the message to a writer. After an exception, the writer is as it was.</summary>
        public void Write(PkWriter writer) => PkCodec.Write(writer, (T)this);

        /// <summary>Sets every field from a message, and reuses the objects that they hold. After an exception, some fields have been set.</summary>
        public void Decode(ArraySegment<byte> bytes) => PkCodec.Decode(bytes, (T)this, ref pkSpares);

        /// <inheritdoc cref="Decode(ArraySegment{byte})"/>
        public void Decode(byte[] bytes) => PkCodec.Decode(bytes, (T)this, ref pkSpares);

        /// <summary>Does what Decode does, but returns false where Decode throws.</summary>
        public bool TryDecode(ArraySegment<byte> bytes) => TryDecode(bytes, out _);

        /// <inheritdoc cref="TryDecode(ArraySegment{byte})"/>
        public bool TryDecode(ArraySegment<byte> bytes, [System.Diagnostics.CodeAnalysis.NotNullWhen(false)] out PkException? error)
        {
            var value = (T)this;
            error = PkCodec.TryDecode(bytes, ref value, ref pkSpares);
            return error is null;
        }
    }

    // Encodes and decodes whole messages of one type.
    internal sealed class PkCodec<T>
    {
        private readonly Action<PkWriter, T> write;

        internal PkCodec(string name, int weight, Func<T> make, Action<PkWriter, T> write, Func<PkReader, T, T> read)
        {
            Name = name;
            Weight = weight;
            Make = make;
            this.write = write;
            Read = read;
        }

        // Starts the path of each exception.
        internal string Name { get; }

        // Roughly the bytes that a new value takes.
        internal int Weight { get; }

        internal Func<T> Make { get; }

        // Reads into an old value, and returns that value or the one that replaces it.
        internal Func<PkReader, T, T> Read { get; }

        // Of the messages that Encode and Decode handle. Read and Write follow their cursor's version.
        internal int Version { get; private set; } = int.MaxValue;

        // Returns the same codec for a version, which must be from oldest to newest.
        internal PkCodec<T> In(int version, int oldest, int newest)
        {
            if (version < oldest || version > newest)
            {
                throw new PkException(PkErrorKind.Type, FormattableString.Invariant($"this client speaks versions {oldest} to {newest}, and not {version}"));
            }
            return In(version);
        }

        internal PkCodec<T> In(int version) => new PkCodec<T>(Name, Weight, Make, write, Read) { Version = version };

        // After an exception, w is as it was.
        internal void Write(PkWriter w, T value)
        {
            int start = w.Length;
            w.Truncate(start); // closes the flag byte, and forgets any earlier path
            try
            {
                write(w, value);
                w.Align();
            }
            catch (Exception cause)
            {
                var error = w.Explain(cause, Name, PkErrorKind.Range);
                w.Truncate(start);
                throw error;
            }
        }

        internal byte[] Encode(T value)
        {
            var w = PkIdle.BorrowWriter();
            w.In(Version);
            Write(w, value);
            byte[] message = w.Written.ToArray();
            PkIdle.GiveBack(w);
            return message;
        }

        internal T Decode(ArraySegment<byte> bytes, T value, ref PkSpares? spares)
        {
            var error = TryDecode(bytes, ref value, ref spares);
            return error is null ? value : throw error;
        }

        internal T Decode(ArraySegment<byte> bytes, T value)
        {
            PkSpares? none = null;
            return Decode(bytes, value, ref none);
        }

        internal PkException? TryDecode(ArraySegment<byte> bytes, ref T value, ref PkSpares? spares)
        {
            var r = PkIdle.BorrowReader(bytes, spares);
            r.In(Version);
            try
            {
                value = Read(r, value);
                r.Finish();
                return null;
            }
            catch (Exception cause)
            {
                return r.Explain(cause, Name, PkErrorKind.Invalid);
            }
            finally
            {
                spares = PkIdle.GiveBack(r);
            }
        }
    }

    // The readers and writers that a thread is not using. There may be several, since a
    // translator may itself encode, decode or copy. One that is never given back is just garbage.
    internal static class PkIdle
    {
        private const int LongestKept = 1 << 20; // bytes of a writer

        [ThreadStatic]
        private static Stack<PkWriter>? writers;

        [ThreadStatic]
        private static Stack<PkReader>? readers;

        internal static PkWriter BorrowWriter()
        {
            var idle = writers;
            return idle?.Count > 0 ? idle.Pop().Truncate(0) : new PkWriter();
        }

        internal static PkReader BorrowReader(ArraySegment<byte> input, PkSpares? spares)
        {
            var idle = readers;
            var r = idle?.Count > 0 ? idle.Pop() : new PkReader();
            r.Spares = spares;
            return r.Reset(input);
        }

        internal static void GiveBack(PkWriter w)
        {
            if (w.Length <= LongestKept)
            {
                w.In(int.MaxValue);
                writers ??= new Stack<PkWriter>();
                writers.Push(w);
            }
        }

        // Returns the reader's spares, which it makes when it first needs them.
        internal static PkSpares? GiveBack(PkReader r)
        {
            var spares = r.Spares;
            r.Spares = null;
            r.In(int.MaxValue);
            r.Reset(default); // so that it does not keep the input alive
            readers ??= new Stack<PkReader>();
            readers.Push(r);
            return spares;
        }
    }
}

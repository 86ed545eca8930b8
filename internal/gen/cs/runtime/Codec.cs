using System;

namespace PkRuntime
{
    /// <summary>A Go struct that can be sent by itself.</summary>
    public abstract class PkMessage<T>
        where T : PkMessage<T>
    {
        private PkSpares? spares;

        private protected PkMessage()
        {
        }

        private protected abstract PkCodec<T> PkCodec { get; }

        /// <summary>Returns the message in a new array.</summary>
        public byte[] Encode() => PkCodec.Encode((T)this);

        /// <summary>Appends the message to a writer. After an exception, that is as it was.</summary>
        public void Write(PkWriter writer) => PkCodec.Write(writer, (T)this);

        /// <summary>Sets every field from a message, and reuses the objects that they hold. After an exception, some have been set.</summary>
        public void Decode(ArraySegment<byte> bytes) => PkCodec.Decode(bytes, (T)this, ref spares);

        /// <inheritdoc cref="Decode(ArraySegment{byte})"/>
        public void Decode(byte[] bytes) => PkCodec.Decode(bytes, (T)this, ref spares);

        /// <summary>Is Decode, but returns false in place of an exception.</summary>
        public bool TryDecode(ArraySegment<byte> bytes) => TryDecode(bytes, out _);

        /// <inheritdoc cref="TryDecode(ArraySegment{byte})"/>
        public bool TryDecode(ArraySegment<byte> bytes, [System.Diagnostics.CodeAnalysis.NotNullWhen(false)] out PkException? error)
        {
            var value = (T)this;
            error = PkCodec.TryDecode(bytes, ref value, ref spares);
            return error is null;
        }
    }

    // Encodes and decodes whole messages of one type.
    internal sealed class PkCodec<T>
    {
        [ThreadStatic]
        private static PkWriter? idleWriter;

        [ThreadStatic]
        private static PkReader? idleReader;

        private readonly Action<PkWriter, T> write;

        internal PkCodec(string name, int weight, Func<T> make, Action<PkWriter, T> write, Func<PkReader, T, T> read) =>
            (Name, Weight, Make, this.write, Read) = (name, weight, make, write, read);

        internal string Name { get; }

        // Roughly the bytes of a new value.
        internal int Weight { get; }

        internal Func<T> Make { get; }

        internal Func<PkReader, T, T> Read { get; }

        // After a failure, w is as it was.
        internal void Write(PkWriter w, T value)
        {
            int before = w.Length;
            try
            {
                write(w.Truncate(before), value);
                w.Align();
            }
            catch (Exception cause)
            {
                var error = w.Explain(cause, Name, PkErrorKind.Range);
                w.Truncate(before);
                throw error;
            }
        }

        internal byte[] Encode(T value)
        {
            var w = idleWriter ?? new PkWriter();
            idleWriter = null;
            Write(w.Truncate(0), value);
            idleWriter = w.Length <= 1 << 20 ? w : null;
            return w.Written.ToArray();
        }

        internal T Decode(ArraySegment<byte> bytes, T value, ref PkSpares? spares) => TryDecode(bytes, ref value, ref spares) is PkException error ? throw error : value;

        internal T Decode(ArraySegment<byte> bytes, T value)
        {
            PkSpares? none = null;
            return Decode(bytes, value, ref none);
        }

        internal PkException? TryDecode(ArraySegment<byte> bytes, ref T value, ref PkSpares? spares)
        {
            var r = (idleReader ?? new PkReader()).Reset(bytes);
            (idleReader, r.Spares) = (null, spares);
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
                (spares, r.Spares, idleReader) = (r.Spares, null, r.Reset(default));
            }
        }
    }
}

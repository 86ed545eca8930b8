using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace PkRuntime
{
    /// <summary>What a handler throws to fail the server's call with a text that the server may read.</summary>
#pragma warning disable CA1710 // It has the same name in each language.
    public sealed class PkRefusal : Exception
#pragma warning restore CA1710
    {
        /// <summary>Takes a text of up to 1,024 bytes.</summary>
        public PkRefusal(string text)
            : base(text)
        {
        }
    }

    // Why a call has failed, as it is sent.
    internal enum PkPipeCallCode : byte
    {
        None,
        Refused,
        Failed,
        Panicked,
        Unhandled,
        Busy,
        BadRequest,
        BadReply,
    }

    // A request or a reply.
    internal sealed class PkPipeCallMessage<T>
    {
        internal uint Id { get; set; }

        internal PkPipeCallCode Code { get; set; }

        // Of a failure that is to be sent.
        internal string Text { get; set; } = "";

        // A value that has arrived is decoded only by this function, so an exception fails its call
        // and not its packet. The function is valid only while the message is being handled.
        internal Func<T> Value { get; set; } = () => throw new PkException(PkErrorKind.Type, "a failure has no value");
    }

    // The calls of one connection, in both directions. Only the thread that polls uses them.
    internal sealed class PkPipeCalls
    {
        private const int MaxText = 1024;
        private static readonly string[] CodeNames = { "", "refused", "failed", "panicked", "unhandled", "busy", "bad_request", "bad_reply" };
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly List<Waiting> waiting = new List<Waiting>(); // oldest first
        private readonly List<(Task Handler, Action Reply)> running = new List<(Task, Action)>();
        private uint lastId;

        internal event Action<string, Exception>? Failed;

        internal int MaxCalls { get; set; } = 64;

        internal TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

        // Returns the codec of one of a call's pipes, given the codec of the value that the pipe carries.
        internal static PkCodec<PkPipeCallMessage<T>> CodecOf<T>(PkCodec<T> codec, bool isReply, int maxBytes)
        {
            const int Weight = 128;
            return new PkCodec<PkPipeCallMessage<T>>(
                "",
                Weight,
                () => new PkPipeCallMessage<T>(),
                (w, message) => Write(w, message, codec, isReply, maxBytes),
                (r, message) => Read(r, message, codec, isReply, maxBytes));
        }

        internal Task<TReply> Call<TRequest, TReply>(PkConnection connection, string name, byte replyCode, TRequest request, Func<PkPipeCallMessage<TRequest>, bool> send, CancellationToken cancel)
        {
            if (cancel.IsCancellationRequested)
            {
                return Task.FromCanceled<TReply>(cancel);
            }
            if (waiting.Count >= MaxCalls)
            {
                string detail = FormattableString.Invariant($"{MaxCalls} calls are waiting already");
                return Task.FromException<TReply>(new PkException(PkErrorKind.Limit, detail, name) { Code = "too_many_calls" });
            }
            var call = new Waiting<TReply> { Name = name, ReplyCode = replyCode, Id = NextId(), Started = clock.Elapsed, Timeout = Timeout, Cancel = cancel };
            try
            {
                bool isSent = send(new PkPipeCallMessage<TRequest> { Id = call.Id, Value = () => request });
                if (!isSent)
                {
                    throw new PkException(PkErrorKind.Closed, "the connection is not open", name);
                }
            }
            catch (PkException error)
            {
                return Task.FromException<TReply>(error);
            }
            waiting.Add(call);
            connection.Flush();
            return call.Source.Task;
        }

        // Keeps a reply for Settle. A reply that is late, repeated or forged finds no call.
        internal void Receive<TReply>(byte replyCode, PkPipeCallMessage<TReply> reply)
        {
            if (Find(reply.Id) is Waiting<TReply> call && call.ReplyCode == replyCode && !call.IsAnswered)
            {
                call.IsAnswered = true;
                try
                {
                    call.Reply = reply.Value();
                }
                catch (PkException error)
                {
                    call.Error = error;
                }
            }
        }

        internal void Answer<TRequest, TReply>(string name, PkPipeCallMessage<TRequest> request, Func<TRequest, Task<TReply>>? handler, Func<PkPipeCallMessage<TReply>, bool> send)
        {
            uint id = request.Id;

            // This is the code that the server gets if the next step throws.
            var code = PkPipeCallCode.Unhandled;
            try
            {
                var handle = handler ?? throw new PkException(PkErrorKind.Type, "the call has no handler", name);
                code = PkPipeCallCode.Busy;
                if (running.Count >= MaxCalls)
                {
                    throw new PkException(PkErrorKind.Limit, "MaxCalls handlers are running already", name);
                }
                code = PkPipeCallCode.BadRequest;
                var value = request.Value();
                code = PkPipeCallCode.Failed;
                var task = handle(value);
                if (task.IsCompleted)
                {
                    SendReply(name, id, task, send);
                }
                else
                {
                    running.Add((task, () => SendReply(name, id, task, send)));
                }
            }
            catch (Exception cause)
            {
                SendFailure(name, id, code, cause, send);
            }
        }

        // Sends the replies of the handlers that are done, and completes the task of each call that has
        // ended. A task's continuation may run at once, and may call, poll or dispose, so no index is kept.
        internal void Settle(PkConnection connection)
        {
            while (TakeDoneHandler() is Action reply)
            {
                reply();
                connection.Flush();
            }
            var now = clock.Elapsed;
            while (TakeEndedCall(now, connection.Status == PkStatus.Open) is Waiting call)
            {
                call.Complete(now);
            }
        }

        private static void CheckSize(int size, int maxBytes, string path)
        {
            if (size > maxBytes)
            {
                throw new PkException(PkErrorKind.Limit, FormattableString.Invariant($"the value is longer than the {maxBytes} bytes that its call allows"), path);
            }
        }

        private static void Write<T>(PkWriter w, PkPipeCallMessage<T> message, PkCodec<T> codec, bool isReply, int maxBytes)
        {
            int start = w.Length;
            w.Uvarint(message.Id);
            if (isReply)
            {
                w.Bytes((ulong)message.Code, 8);
            }
            if (message.Code == PkPipeCallCode.None)
            {
                int valueStart = w.Length;
                codec.Write(w, message.Value());
                CheckSize(w.Length - valueStart, maxBytes, codec.Name);
            }
            else
            {
                byte[] text = Encoding.UTF8.GetBytes(message.Text);
                CheckSize(text.Length, MaxText, nameof(PkRefusal));
                w.Uvarint((ulong)text.Length);
                w.WriteRawBytes(text);
            }

            // The size comes first, and is known only now.
            byte[] written = w.Slice(start, w.Length).ToArray();
            w.Truncate(start).Uvarint((ulong)written.Length);
            w.WriteRawBytes(written);
        }

        private static PkPipeCallMessage<T> Read<T>(PkReader r, PkPipeCallMessage<T> message, PkCodec<T> codec, bool isReply, int maxBytes)
        {
            var header = new PkReader().Reset(r.Take(r.Uvarint()));
            ulong id = header.Uvarint();
            if (id == 0 || id > uint.MaxValue)
            {
                throw PkException.Invalid("the header of a call is malformed");
            }
            byte code = isReply ? header.ReadUint8() : (byte)0;
            var body = header.Rest;

            message.Id = (uint)id;
            message.Value = () =>
            {
                if (code != 0)
                {
                    throw ReadFailure(header, code);
                }
                CheckSize(body.Count, maxBytes, codec.Name);
                return codec.In(r.Version).Decode(body, codec.Make()); // A new object, since the game keeps it.
            };
            return message;
        }

        private static PkException ReadFailure(PkReader r, byte code)
        {
            ulong size = r.Uvarint();
            if (size > MaxText)
            {
                return PkException.Invalid("the text of a failure is too long");
            }
            string text = r.Text(r.Take(size), "");
            r.Finish();
            string name = code < CodeNames.Length ? CodeNames[code] : FormattableString.Invariant($"code_{code}");
            return new PkException(PkErrorKind.Remote, text.Length > 0 ? text : name) { Code = name };
        }

        private void SendReply<TReply>(string name, uint id, Task<TReply> done, Func<PkPipeCallMessage<TReply>, bool> send)
        {
            var code = PkPipeCallCode.Failed;
            try
            {
                var reply = done.GetAwaiter().GetResult();
                code = PkPipeCallCode.BadReply;
                send(new PkPipeCallMessage<TReply> { Id = id, Value = () => reply });
            }
            catch (Exception cause)
            {
                SendFailure(name, id, code, cause, send);
            }
        }

        private void SendFailure<TReply>(string name, uint id, PkPipeCallCode code, Exception cause, Func<PkPipeCallMessage<TReply>, bool> send)
        {
            if (cause is PkRefusal)
            {
                code = PkPipeCallCode.Refused;
                try
                {
                    send(new PkPipeCallMessage<TReply> { Id = id, Code = code, Text = cause.Message });
                    return;
                }
                catch (PkException tooLong)
                {
                    cause = tooLong;
                }
            }
            send(new PkPipeCallMessage<TReply> { Id = id, Code = code });
            Failed?.Invoke(name, cause);
        }

        // An ID is not used again until they wrap around, so a late reply finds no call.
        private uint NextId()
        {
            do
            {
                lastId = (lastId % uint.MaxValue) + 1;
            }
            while (Find(lastId) != null);
            return lastId;
        }

        private Waiting? Find(uint id) => waiting.Find(call => call.Id == id);

        private Action? TakeDoneHandler()
        {
            for (int i = 0; i < running.Count; i++)
            {
                var (handler, reply) = running[i];
                if (handler.IsCompleted)
                {
                    running.RemoveAt(i);
                    return reply;
                }
            }
            return null;
        }

        private Waiting? TakeEndedCall(TimeSpan now, bool isOpen)
        {
            for (int i = 0; i < waiting.Count; i++)
            {
                var call = waiting[i];
                if (call.IsAnswered || call.Cancel.IsCancellationRequested || call.IsOverdue(now) || !isOpen)
                {
                    waiting.RemoveAt(i);
                    return call;
                }
            }
            return null;
        }

        // A call of this side whose task has not completed.
        private abstract class Waiting
        {
            internal string Name { get; set; } = "";

            internal byte ReplyCode { get; set; }

            internal uint Id { get; set; }

            internal TimeSpan Started { get; set; }

            internal TimeSpan Timeout { get; set; }

            internal CancellationToken Cancel { get; set; }

            internal bool IsAnswered { get; set; }

            internal bool IsOverdue(TimeSpan now) => Timeout >= TimeSpan.Zero && now - Started > Timeout;

            internal abstract void Complete(TimeSpan now);
        }

        private sealed class Waiting<TReply> : Waiting
        {
            internal TaskCompletionSource<TReply> Source { get; } = new TaskCompletionSource<TReply>();

            internal TReply Reply { get; set; } = default!;

            internal PkException? Error { get; set; }

            internal override void Complete(TimeSpan now)
            {
                if (Error != null)
                {
                    Source.SetException(Error);
                }
                else if (IsAnswered)
                {
                    Source.SetResult(Reply);
                }
                else if (Cancel.IsCancellationRequested)
                {
                    Source.TrySetCanceled(Cancel);
                }
                else if (IsOverdue(now))
                {
                    Source.SetException(new TimeoutException(Name + ": no reply came within CallTimeout"));
                }
                else
                {
                    Source.SetException(new PkException(PkErrorKind.Closed, "the connection ended before the reply", Name));
                }
            }
        }
    }
}

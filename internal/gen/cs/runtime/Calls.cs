using System;
using System.Net;
using System.Net.Http;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PkRuntime
{
    /// <summary>
    /// Makes unary calls of the Connect protocol. A failure of the network throws what HttpClient
    /// throws. HttpClient.Timeout covers the whole of a call, and gives a TaskCanceledException.
    /// </summary>
    public abstract class PkService
    {
        private const string ContentType = "application/pk";
        private const string MismatchText = "the two sides have different types";

        private static readonly string[] Codes =
        {
            "canceled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists", "permission_denied", "resource_exhausted",
            "failed_precondition", "aborted", "out_of_range", "unimplemented", "internal", "unavailable", "data_loss", "unauthenticated",
        };

        private readonly HttpClient http;
        private readonly string url;

        private protected PkService(HttpClient http, string url)
        {
            this.http = http;
            this.url = url.TrimEnd('/');
        }

        /// <summary>The longest reply, in bytes.</summary>
        public int MaxReply { get; set; } = 1 << 22;

        // prefix starts the request: its version, and the start of its fingerprint.
        // check is the start of the fingerprint that the reply must have.
        private protected async Task<TReply> Post<TRequest, TReply>(
            string path, byte[] prefix, uint check, PkCodec<TRequest> requests, PkCodec<TReply> replies, TRequest request, CancellationToken cancel)
        {
            var body = new PkWriter();
            body.WriteRawBytes(prefix);
            requests.Write(body, request);
            var reply = await Exchange(path, body.Written.ToArray(), cancel).ConfigureAwait(false);

            var r = new PkReader().Reset(reply);
            r.Uvarint(); // the version, which the fingerprint covers
            if (r.BigEndian(32) != check)
            {
                throw new PkException(PkErrorKind.Mismatch, MismatchText, replies.Name);
            }
            return replies.Decode(r.Rest, replies.Make());
        }

        // Returns the code that Connect's specification gives to a reply that has none, such as a proxy's.
        private static string CodeOf(HttpStatusCode status) => (int)status switch
        {
            400 => "internal",
            401 => "unauthenticated",
            403 => "permission_denied",
            404 => "unimplemented",
            429 or 502 or 503 or 504 => "unavailable",
            _ => "unknown",
        };

        private static PkException RemoteError(HttpStatusCode status, string json)
        {
            string detail = Property(json, "message") ?? FormattableString.Invariant($"HTTP status {(int)status}");
            string code = Property(json, "code") ?? "";
            var kind = detail.Contains(MismatchText) ? PkErrorKind.Mismatch : PkErrorKind.Remote;
            return new PkException(kind, detail) { Code = Array.IndexOf(Codes, code) >= 0 ? code : CodeOf(status) };
        }

        // Returns a string property of the outermost object, or null. .NET Standard has no JSON,
        // but a regular expression has the same escapes as a string of JSON.
        private static string? Property(string json, string name)
        {
            const string Quoted = "\"((?>[^\"\\\\]+|\\\\[\"\\\\/bfnrt]|\\\\u[0-9a-fA-F]{4})*)\"";
            int depth = 0;
            for (var token = Regex.Match(json, Quoted + "(?:\\s*:\\s*" + Quoted + ")?|[{}]"); token.Success; token = token.NextMatch())
            {
                if (token.Value == "{")
                {
                    depth++;
                }
                else if (token.Value == "}")
                {
                    depth--;
                }
                else if (depth == 1 && token.Groups[1].Value == name && token.Groups[2].Success)
                {
                    return Regex.Unescape(token.Groups[2].Value);
                }
            }
            return null;
        }

        // Posts a request, and returns the body of a reply that has succeeded.
        private async Task<ArraySegment<byte>> Exchange(string path, byte[] request, CancellationToken cancel)
        {
            // HttpClient's own timer stops at the headers, when the body is read as a stream.
            using var deadline = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            deadline.CancelAfter(http.Timeout);

            using var post = new HttpRequestMessage(HttpMethod.Post, url + path) { Content = new ByteArrayContent(request) };
            post.Content.Headers.Add("Content-Type", ContentType);
            post.Headers.Add("Connect-Protocol-Version", "1");
            using var response = await http.SendAsync(post, HttpCompletionOption.ResponseHeadersRead, cancel).ConfigureAwait(false);
            string type = response.Content.Headers.ContentType?.MediaType?.ToLowerInvariant() ?? "";

            if (response.StatusCode != HttpStatusCode.OK)
            {
                // Only JSON can be the service's own error. Anything else is not worth reading.
                var json = type == "application/json" ? await ReadBody(response, deadline.Token).ConfigureAwait(false) : PkValues.NoBytes;
                throw RemoteError(response.StatusCode, Encoding.UTF8.GetString(json.ToArray()));
            }
            if (type != ContentType)
            {
                bool isAnotherCodec = type.StartsWith("application/", StringComparison.Ordinal);
                throw new PkException(PkErrorKind.Remote, "the reply's content type is \"" + type + "\"") { Code = isAnotherCodec ? "internal" : "unknown" };
            }
            return await ReadBody(response, deadline.Token).ConfigureAwait(false);
        }

        private async Task<ArraySegment<byte>> ReadBody(HttpResponseMessage response, CancellationToken cancel)
        {
            using var stream = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);

            // Not every stream heeds its token once a read has begun, so each read races this task.
            var cancelled = new TaskCompletionSource<int>(TaskCreationOptions.RunContinuationsAsynchronously);
            using var registration = cancel.Register(() => cancelled.TrySetCanceled(cancel));

            var body = new PkWriter();
            byte[] chunk = new byte[8192];
            while (true)
            {
                var first = await Task.WhenAny(cancelled.Task, stream.ReadAsync(chunk, 0, chunk.Length, cancel)).ConfigureAwait(false);
                int size = await (cancel.IsCancellationRequested ? cancelled.Task : first).ConfigureAwait(false);
                if (size == 0)
                {
                    return body.Written;
                }
                if (size > MaxReply - body.Length)
                {
                    throw new PkException(PkErrorKind.Limit, "the reply is longer than MaxReply");
                }
                body.WriteRawBytes(new ArraySegment<byte>(chunk, 0, size));
            }
        }
    }
}

using System;
using System.Net.Http;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PkRuntime
{
    /// <summary>Makes unary calls of the Connect protocol. A failure of the network is that of HttpClient.</summary>
    public abstract class PkService
    {
        private readonly HttpClient http;
        private readonly string url;

        private protected PkService(HttpClient http, string url) => (this.http, this.url) = (http, url.TrimEnd('/'));

        /// <summary>The longest reply, in bytes.</summary>
        public int MaxReply { get; set; } = 1 << 22;

        // prefix starts a request: its version, and the start of its fingerprint. check is that start for a reply.
        private protected async Task<TReply> Post<TRequest, TReply>(
            string path, byte[] prefix, uint check, PkCodec<TRequest> requests, PkCodec<TReply> replies, TRequest request, CancellationToken cancel)
        {
            var body = new PkWriter();
            body.WriteRawBytes(prefix);
            requests.Write(body, request);
            using var post = new HttpRequestMessage(HttpMethod.Post, url + path) { Content = new ByteArrayContent(body.Written.ToArray()) };
            post.Content.Headers.Add("Content-Type", "application/pk");
            post.Headers.Add("Connect-Protocol-Version", "1");
            using var response = await http.SendAsync(post, HttpCompletionOption.ResponseHeadersRead, cancel).ConfigureAwait(false);
            using var stream = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);
            byte[] chunk = new byte[8192];
            body.Reset();
            for (int size; (size = await stream.ReadAsync(new Memory<byte>(chunk), cancel).ConfigureAwait(false)) > 0;)
            {
                body.WriteRawBytes(size <= MaxReply - body.Length ? new ArraySegment<byte>(chunk, 0, size) : throw new PkException(PkErrorKind.Limit, "the reply is longer than MaxReply"));
            }
            var r = new PkReader().Reset(response.IsSuccessStatusCode ? body.Written : throw RemoteError(response, Encoding.UTF8.GetString(body.Written.ToArray())));
            r.Uvarint();
            return r.BigEndian(32) == check ? replies.Decode(r.Rest, replies.Make()) : throw new PkException(PkErrorKind.Mismatch, "the two sides have different types", replies.Name);
        }

        private static PkException RemoteError(HttpResponseMessage response, string json)
        {
            string detail = Property(json, "message") ?? FormattableString.Invariant($"HTTP status {(int)response.StatusCode}");
            var kind = detail.Contains("the two sides have different types") ? PkErrorKind.Mismatch : PkErrorKind.Remote;
            return new PkException(kind, detail) { Code = Property(json, "code") ?? "unknown" };
        }

        // .NET Standard has no JSON, and a regular expression has the same escapes as its strings.
        private static string? Property(string json, string name)
        {
            var match = Regex.Match(json, @"[{,]\s*""" + name + @"""\s*:\s*""((?>[^""\\]+|\\[""\\/bfnrt]|\\u[0-9a-fA-F]{4})*)""");
            return match.Success ? Regex.Unescape(match.Groups[1].Value) : null;
        }
    }
}

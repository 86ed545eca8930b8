import { PkError, PkInput, PkOutput, fail, fromMessage, fromUtf8, toMessage } from "./wire.js";

/** The options of one call. */
export interface PkCallOptions {
  /** Cancels the call. AbortSignal.timeout gives it a deadline. */
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** The longest reply, in bytes. The default is 4 MiB. */
  maxReply?: number;
}

export interface PkMethod<TRequest, TReply> {
  path: string;
  prefix: number[]; // starts a request: its version, and the start of its fingerprint
  check: number; // the start of the fingerprint that a reply must have
  write(w: PkOutput, request: TRequest): void;
  read(r: PkInput): TReply;
}

const mismatchText = "the two sides have different types";

const connectCodes = [
  "canceled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists", "permission_denied", "resource_exhausted",
  "failed_precondition", "aborted", "out_of_range", "unimplemented", "internal", "unavailable", "data_loss", "unauthenticated",
];

// The codes that Connect's specification gives to a reply that has none, such as a proxy's.
const codeOfStatus: Record<number, string> = {
  400: "internal",
  401: "unauthenticated",
  403: "permission_denied",
  404: "unimplemented",
  429: "unavailable",
  502: "unavailable",
  503: "unavailable",
  504: "unavailable",
};

function remoteError(code: string, detail: string): PkError {
  const error = new PkError(detail.includes(mismatchText) ? "mismatch" : "remote", detail);
  error.code = code;
  return error;
}

async function bodyOf(response: Response, maxReply: number): Promise<Uint8Array> {
  const body = new PkOutput();
  const reader = response.body?.getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
    if (body.pos + next.value.length > maxReply) {
      await reader?.cancel();
      fail("limit", "the reply is longer than maxReply");
    }
    body.bytes(next.value);
  }
  return body.data.subarray(0, body.pos);
}

// Returns the error that a status other than 200 stands for. json is the body, or is empty.
function statusError(status: number, json: string): PkError {
  let told: { code?: unknown; message?: unknown } | null = null;
  try {
    told = JSON.parse(json);
  } catch {
    // Then the status is all that there is to go by.
  }
  const code = connectCodes.find((known) => known === told?.code) ?? codeOfStatus[status] ?? "unknown";
  return remoteError(code, typeof told?.message === "string" ? told.message : `HTTP status ${status}`);
}

// Returns the body of a reply that has succeeded, and throws for any other reply.
async function replyOf(response: Response, maxReply: number): Promise<Uint8Array> {
  const contentType = (response.headers.get("content-type") ?? "").replace(/;.*/, "").trim().toLowerCase();
  const hasSucceeded = response.status === 200;
  if (hasSucceeded && contentType === "application/pk") return bodyOf(response, maxReply);
  if (!hasSucceeded && contentType === "application/json") throw statusError(response.status, fromUtf8.decode(await bodyOf(response, maxReply)));

  // Something other than the service has answered. An unread body would hold its connection.
  await response.body?.cancel();
  if (!hasSucceeded) throw statusError(response.status, "");
  const isAnotherCodec = contentType.startsWith("application/");
  throw remoteError(isAnotherCodec ? "internal" : "unknown", `the reply's content type is ${JSON.stringify(contentType)}`);
}

// Makes a unary call of the Connect protocol. A failure of the network throws what fetch throws.
export async function callMethod<TRequest, TReply>(url: string, method: PkMethod<TRequest, TReply>, request: TRequest, options: PkCallOptions = {}): Promise<TReply> {
  const body = toMessage("request", request, (w) => {
    w.bytes(Uint8Array.from(method.prefix));
    method.write(w, request);
  });
  const headers = new Headers(options.headers); // in which a name has any case
  headers.set("content-type", "application/pk");
  headers.set("connect-protocol-version", "1");

  // The type of a slice says that its buffer is not shared, as the type of fetch demands.
  const response = await fetch(url.replace(/\/$/, "") + method.path, { method: "POST", headers, body: body.slice(), signal: options.signal ?? null });
  const reply = await replyOf(response, options.maxReply ?? 2 ** 22);
  return fromMessage("reply", reply, (r) => {
    r.uvarint(); // the version, which the fingerprint covers
    if (r.uint32(false) !== method.check) fail("mismatch", mismatchText);
    return method.read(r);
  });
}

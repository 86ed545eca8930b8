import { PkError, PkInput, PkOutput, fail, fromMessage, toMessage } from "./wire.js";

/** For one call. */
export interface PkCallOptions {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** The longest reply, in bytes. The default is 4 MiB. */
  maxReply?: number;
}

export interface PkMethod<Request, Reply> {
  path: string;
  prefix: number[]; // of a request: its version, and the start of its fingerprint
  check: number; // that start, for a reply
  write(w: PkOutput, request: Request): void;
  read(r: PkInput): Reply;
}

async function bodyOf(response: Response, limit: number): Promise<Uint8Array> {
  const body = new PkOutput();
  const reader = response.body?.getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
    if (body.pos + next.value.length > limit) {
      await reader?.cancel();
      fail("limit", "the reply is longer than maxReply");
    }
    body.bytes(next.value);
  }
  return body.data.subarray(0, body.pos);
}

function remoteError(status: number, body: Uint8Array): PkError {
  let told: { code?: unknown; message?: unknown } | null = null;
  try {
    told = JSON.parse(new TextDecoder().decode(body));
  } catch {
    // A proxy's error is not JSON.
  }
  const detail = String(told?.message ?? `HTTP status ${status}`);
  const error = new PkError(detail.includes("the two sides have different types") ? "mismatch" : "remote", detail);
  error.code = String(told?.code ?? "unknown");
  return error;
}

// Makes a unary call of the Connect protocol. A failure of the network is that of fetch.
export async function callMethod<Request, Reply>(url: string, method: PkMethod<Request, Reply>, request: Request, options: PkCallOptions = {}): Promise<Reply> {
  const body = toMessage("request", request, (w) => {
    w.bytes(Uint8Array.from(method.prefix));
    method.write(w, request);
  });
  const headers = { ...options.headers, "content-type": "application/pk", "connect-protocol-version": "1" };
  const response = await fetch(url.replace(/\/$/, "") + method.path, { method: "POST", headers, body: body.slice(), signal: options.signal ?? null });
  const reply = await bodyOf(response, options.maxReply ?? 2 ** 22);
  if (!response.ok) throw remoteError(response.status, reply);
  return fromMessage("reply", reply, (r) => {
    r.uvarint();
    return r.uint32(false) === method.check ? method.read(r) : fail("mismatch", "the two sides have different types");
  });
}

import { PkError, PkInput, PkOutput, fail, fromMessage, utf8 } from "./wire.js";

/** Tunes all the calls on one connection. */
export interface PkPipeCallSettings {
  /** How many of this side's calls may wait, and how many of its handlers may run. The default is 64. */
  maxCalls?: number;
  /** The milliseconds for which a call waits, unless it has a timeout of its own. The default is 30,000. */
  callTimeout?: number;
  /** Gets why a call of the server's has failed here, which the server is not told. The default is console.error. */
  onCallError?: (call: string, error: unknown) => void;
}

/** Tunes one call on a connection. */
export interface PkPipeCallOptions {
  /** In milliseconds, or Infinity. When it passes, the call rejects with an Error whose name is "TimeoutError". */
  timeout?: number;
  /** When it aborts, the call rejects with its reason. */
  signal?: AbortSignal;
}

/** What a handler throws to fail the server's call with a text, of up to 1,024 bytes, that the server may read. */
export class PkRefusal extends Error {}

// A request or a reply.
export interface PkPipeCallMessage<T> {
  id: number;
  failure?: { code: number; text: string };
  // A value that has arrived is decoded only now, so an error fails its call and not its packet.
  value(): T;
}

// One of the two pipes of a call.
interface PkPipeCallPart {
  name: string;
  isReply: boolean;
  maxBytes: number; // of a value
}

// The codes of failures, by their names.
const pipeCallCodes = { refused: 1, failed: 2, panicked: 3, unhandled: 4, busy: 5, bad_request: 6, bad_reply: 7 } as const;

const pipeCallLimits = { id: 0xffffffff, text: 1024, timeout: 0x7fffffff } as const;

function checkPipeCallValue(size: number, part: PkPipeCallPart): void {
  if (size > part.maxBytes) fail("limit", `the value is longer than the ${part.maxBytes} bytes that its call allows`);
}

function readPipeCallText(r: PkInput): string {
  const size = r.uvarint();
  if (size > pipeCallLimits.text) fail("invalid", "the text of a failure is too long");
  return r.text(size);
}

export function readPipeCall<T>(r: PkInput, part: PkPipeCallPart, read: (r: PkInput) => T): PkPipeCallMessage<T> {
  const header = new PkInput(r.bytes(r.uvarint()));
  const id = header.uvarint();
  if (id === 0 || id > pipeCallLimits.id) fail("invalid", "the header of a call is malformed");
  const code = part.isReply ? header.uint8() : 0;
  const body = header.data.subarray(header.pos);

  const value = (): T => {
    if (code !== 0) {
      const text = fromMessage(part.name, body, readPipeCallText);
      const name = Object.entries(pipeCallCodes).find(([, known]) => known === code)?.[0] ?? `code_${code}`;
      throw Object.assign(new PkError("remote", text || name), { code: name });
    }
    return fromMessage(part.name, body, (input) => {
      checkPipeCallValue(body.length, part);
      input.version = r.version;
      return read(input);
    });
  };
  return { id, value };
}

export function writePipeCall<T>(w: PkOutput, message: PkPipeCallMessage<T>, part: PkPipeCallPart, write: (w: PkOutput, value: T) => void): void {
  const start = w.pos;
  w.uvarint(message.id);
  if (part.isReply) w.uint8(message.failure?.code ?? 0);
  if (message.failure) {
    const text = utf8.encode(message.failure.text);
    if (text.length > pipeCallLimits.text) fail("limit", "the text of a refusal is longer than 1,024 bytes");
    w.uvarint(text.length);
    w.bytes(text);
  } else {
    const valueStart = w.pos;
    write(w, message.value());
    checkPipeCallValue(w.pos - valueStart, part);
  }

  // The size comes first, and is known only now.
  const written = w.data.slice(start, w.pos);
  w.pos = start;
  w.uvarint(written.length);
  w.bytes(written);
}

// What calls need of a connection. Its own type hides their pipes from the game.
interface PkPipeCallLink {
  readonly closed: Promise<{ error?: PkError }>;
  on(name: string, handler: (message: PkPipeCallMessage<never>) => void): void;
  send(name: string, message: PkPipeCallMessage<unknown>): boolean;
  flush(): void;
}

// A call of this side that has no reply yet.
interface PkWaitingCall {
  name: string;
  // Ends the call with what outcome returns or throws.
  settle(outcome: () => never): void;
}

// The calls of one connection, in both directions.
class PkPipeCalls {
  private readonly link: PkPipeCallLink;
  private readonly settings: PkPipeCallSettings;
  private readonly maxCalls: number;
  private readonly waiting = new Map<number, PkWaitingCall>();
  private lastId = 0;
  private readonly handlers = new Map<string, (request: never) => unknown>();
  private running = 0; // handlers whose promises are pending

  constructor(link: PkPipeCallLink, pairs: [string, string][], settings: PkPipeCallSettings) {
    this.link = link;
    this.settings = settings;
    this.maxCalls = settings.maxCalls ?? 64;
    for (const [requests, replies] of pairs) {
      link.on(requests, (request) => void this.answer(requests, replies, request));
      link.on(replies, (reply) => {
        const call = this.waiting.get(reply.id);
        if (call?.name === requests) call.settle(reply.value); // Any other reply is late, repeated or forged.
      });
    }
    void link.closed.then(({ error }) => {
      const detail = "the connection ended before the reply" + (error ? `: ${error.message}` : "");
      for (const call of this.waiting.values()) call.settle(() => fail("closed", detail));
    });
  }

  call<Reply>(name: string, request: unknown, options: PkPipeCallOptions): Promise<Reply> {
    const { signal, timeout = this.settings.callTimeout ?? 30000 } = options;
    // What the executor throws rejects the promise.
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw signal.reason;
      if (this.waiting.size >= this.maxCalls) {
        throw Object.assign(new PkError("limit", `${this.maxCalls} calls are waiting already`), { code: "too_many_calls" });
      }
      const id = this.nextId();
      const wasAccepted = this.link.send(name, { id, value: () => request });
      if (!wasAccepted) fail("closed", "the connection has ended");

      const forget = (): void => {
        this.waiting.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
      };
      const onAbort = (): void => {
        forget();
        reject(signal?.reason);
      };
      const onTimeout = (): void => {
        forget();
        reject(Object.assign(new Error(`${name}: no reply came within ${timeout} ms`), { name: "TimeoutError" }));
      };
      // A timer that is set for longer than its limit fires at once.
      const timer = timeout <= pipeCallLimits.timeout ? setTimeout(onTimeout, timeout) : undefined;
      signal?.addEventListener("abort", onAbort);
      const settle = (outcome: () => never): void => {
        forget();
        try {
          resolve(outcome());
        } catch (error) {
          reject(error);
        }
      };
      this.waiting.set(id, { name, settle });
      this.link.flush();
    });
  }

  handle(name: string, handler: (request: never) => unknown): void {
    this.handlers.set(name, handler);
  }

  // An ID is not used again until they wrap around, so a late reply finds no call.
  private nextId(): number {
    do {
      this.lastId = (this.lastId % pipeCallLimits.id) + 1;
    } while (this.waiting.has(this.lastId));
    return this.lastId;
  }

  private async answer(name: string, replies: string, request: PkPipeCallMessage<never>): Promise<void> {
    const { id } = request;
    const sendFailure = (code: number, text: string): void => {
      this.link.send(replies, { id, failure: { code, text }, value: () => undefined });
    };

    // This is the code that the server gets if the next step throws.
    let code: number = pipeCallCodes.unhandled;
    try {
      const handler = this.handlers.get(name) ?? fail("type", "the call has no handler");
      code = pipeCallCodes.busy;
      if (this.running >= this.maxCalls) fail("limit", `${this.maxCalls} handlers are running already`);
      code = pipeCallCodes.bad_request;
      const value = request.value();
      code = pipeCallCodes.failed;
      try {
        const result = handler(value);
        const reply = result instanceof Promise ? await this.counted(result) : result;
        code = pipeCallCodes.bad_reply;
        this.link.send(replies, { id, value: () => reply });
      } catch (error) {
        if (!(error instanceof PkRefusal)) throw error;
        code = pipeCallCodes.refused;
        sendFailure(code, error.message);
      }
    } catch (error) {
      sendFailure(code, "");
      (this.settings.onCallError ?? console.error)(name, error);
    }
    this.link.flush();
  }

  private async counted(result: Promise<unknown>): Promise<unknown> {
    this.running++;
    try {
      return await result;
    } finally {
      this.running--;
    }
  }
}

const pipeCallsByConnection = /* @__PURE__ */ new WeakMap<object, PkPipeCalls>();

// pairs has the names of the two pipes of each call.
export function attachPipeCalls(connection: object, pairs: [string, string][], settings: PkPipeCallSettings): void {
  pipeCallsByConnection.set(connection, new PkPipeCalls(connection as PkPipeCallLink, pairs, settings));
}

export function pipeCallsOf(connection: object): PkPipeCalls {
  return pipeCallsByConnection.get(connection) ?? fail("type", "the connection does not come from this module's connect");
}

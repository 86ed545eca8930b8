import type { PkListener, PkTransport } from "./transports.js";
import { PkError, PkInput, PkOutput, fail, fromUtf8, getCode, putCode, toMessage, utf8, within } from "./wire.js";

export interface PkPipe<T> {
  code: number;
  fingerprint: bigint;
  unreliable: boolean;
  read(r: PkInput): T;
  write(w: PkOutput, value: T): void;
}

export interface PkProtocol<P> {
  version: number;
  pipes: { [Name in keyof P]: PkPipe<P[Name]> };
}

/** Tunes a connection. Times are in milliseconds, and sizes in bytes. */
export interface PkOptions {
  /** For the handshake, and for a close to be confirmed. The default is 5,000. */
  timeout?: number;
  /** How long the server may be silent. The default is 30,000. */
  idleTimeout?: number;
  /** The default is 500. */
  pingInterval?: number;
  /** The longest that a message waits for flush. The default is 20. */
  maxDelay?: number;
  /** The longest message. The default is 1 MiB. */
  maxPacket?: number;
  /** What may wait to be written before the connection is given up. The default is 1 MiB. */
  maxQueue?: number;
}

/** How a connection ended. */
export interface PkEnding {
  /** The server's reason, which is a stranger's text, or "". */
  reason: string;
  /** Set unless either side closed it. */
  error?: PkError;
}

/** The counters of a connection. */
export interface PkStats {
  bytesSent: number;
  bytesReceived: number;
  /** Smoothed, in milliseconds. */
  roundTrip: number;
  /** Whether unreliable messages now go by datagram. */
  datagrams: boolean;
  /** Datagrams that were refused, and unreliable messages that a newer one overtook or replaced. */
  dropped: number;
}

// A pipe on one connection.
interface PkPort {
  name: string;
  pipe: PkPipe<unknown>;
  handler?: (value: never) => void;
  newest: number; // the number of the last unreliable packet that it was in
  flush: Uint8Array[];
  held: Uint8Array[]; // the last flush that the stream's window kept back
}

// The first byte of each frame of a session.
const frames = { reliable: 0, unreliable: 1, consumed: 2, ping: 3, pong: 4, close: 5, closed: 6 } as const;

const datagramRoom = 1145;

function joined(numbers: number[], parts: Uint8Array[] = []): Uint8Array {
  const w = new PkOutput();
  for (const n of numbers) w.uvarint(n);
  for (const part of parts) w.bytes(part);
  return w.data.subarray(0, w.pos);
}

// Cuts messages into packets of room bytes at most, but for one that is longer.
function packets(messages: Uint8Array[], room: number): Uint8Array[] {
  const groups: Uint8Array[][] = [];
  let size = Infinity;
  for (const message of messages) {
    if (size + message.length > room) {
      groups.push([]);
      size = 0;
    }
    groups[groups.length - 1]?.push(message);
    size += message.length;
  }
  return groups.map((group) => joined([], group));
}

function creditOf(packet: Uint8Array): number {
  return 1 + Math.floor(packet.length / 4096);
}

/** A connection to the server. P gives the type of each pipe. */
export class PkConnection<P> {
  readonly stats: PkStats = { bytesSent: 0, bytesReceived: 0, roundTrip: 0, datagrams: false, dropped: 0 };
  /** Settles once the handshake has. */
  readonly opened: Promise<void>;
  /** Resolves once the connection has ended, however it did. */
  readonly closed: Promise<PkEnding>;

  private readonly transport: PkTransport;
  private readonly version: number;
  private readonly options: Required<PkOptions>;
  private readonly byName = new Map<unknown, PkPort>();
  private readonly byCode = new Map<number, PkPort>();
  private state: "hello" | "roster" | "open" | "closing" | "closed" = "hello";
  private hasSession = false;
  private early: (() => void)[] | null = []; // what arrived before the caller could add its handlers
  private reliable: Uint8Array[] = [];
  private reason = "";
  private heard = performance.now();
  private deadline: ReturnType<typeof setTimeout>;
  private flusher: ReturnType<typeof setTimeout> | undefined;
  private pinger: ReturnType<typeof setInterval> | undefined;
  private number = 0; // of the last datagram or unreliable frame
  private readonly credits = { spent: 0, repaid: 0, consumed: 0, reported: 0 };
  private readonly path = { sent: 0, received: 0, sentAtPing: 0, lastSent: 0, lastReceived: 0, missed: 0 };
  private settleOpened: (error?: PkError) => void = () => undefined;
  private settleClosed: (ending: PkEnding) => void = () => undefined;

  constructor(protocol: PkProtocol<P>, transport: PkTransport, options: PkOptions) {
    this.transport = transport;
    this.version = protocol.version;
    this.options = { timeout: 5000, idleTimeout: 30000, pingInterval: 500, maxDelay: 20, maxPacket: 2 ** 20, maxQueue: 2 ** 20, ...options };
    for (const [name, pipe] of Object.entries<PkPipe<unknown>>(protocol.pipes)) {
      const port = { name, pipe, newest: 0, flush: [], held: [] };
      this.byName.set(name, port);
      this.byCode.set(pipe.code, port);
    }
    this.opened = new Promise((resolve, reject) => (this.settleOpened = (error) => (error ? reject(error) : resolve())));
    this.closed = new Promise((resolve) => (this.settleClosed = resolve));
    this.deadline = setTimeout(() => this.end("the handshake took too long"), this.options.timeout);
    const listener: PkListener = {
      frame: (frame) => this.guarded(frame.length, () => this.onFrame(frame)),
      datagram: (datagram) => this.guarded(datagram.length, () => this.onDatagram(datagram)),
      ended: (error) => this.guarded(0, () => this.end(this.state === "closing" ? undefined : error)),
    };
    transport.start(listener, Math.max(this.options.maxPacket, 2 ** 17) + 11);
    this.sendFrame(joined([0x70, 0x6b, 1, this.version, this.version, 1]));
  }

  /** Makes handler receive the messages of a pipe, in place of any earlier one. If it throws, the connection ends. */
  on<Name extends keyof P>(name: Name, handler: (value: P[Name]) => void): void {
    this.port(name).handler = handler;
  }

  /** Adds a message to the next flush. It returns false if the connection has ended, and throws if the value cannot be sent. */
  send<Name extends keyof P>(name: Name, value: P[Name]): boolean {
    const port = this.port(name);
    const message = toMessage(port.name, value, (w) => {
      w.uint8(port.pipe.code);
      port.pipe.write(w, value);
      if (w.pos > this.options.maxPacket) fail("limit", "the message is longer than maxPacket");
    });
    if (this.state !== "open") return false;
    (port.pipe.unreliable && this.hasSession ? port.flush : this.reliable).push(message);
    this.flusher ??= setTimeout(() => this.flush(), this.options.maxDelay);
    return true;
  }

  /** Sends what has been gathered. Call it at the end of each frame of the game. */
  flush(): void {
    clearTimeout(this.flusher);
    this.flusher = undefined;
    if (this.state !== "open") return;
    for (const packet of packets(this.reliable.splice(0), datagramRoom)) this.sendFrame(joined(this.hasSession ? [frames.reliable] : [], [packet]));
    const small: Uint8Array[] = [];
    for (const port of this.byName.values()) {
      if (port.flush.length === 0) continue;
      this.stats.dropped += port.held.length;
      port.held = port.flush.splice(0);
      if (this.stats.datagrams && port.held.every((message) => message.length <= datagramRoom)) for (const message of port.held.splice(0)) small.push(message);
    }
    for (const packet of packets(small, datagramRoom)) this.sendDatagram(0, packet);
    this.sendHeld(16);
  }

  /** Flushes, and closes with a reason of up to 1,024 bytes, which the server reads. */
  close(reason = ""): Promise<PkEnding> {
    const text = utf8.encode(reason);
    if (text.length > 1024) fail("limit", "the reason is longer than 1,024 bytes");
    if (this.state === "open") {
      this.flush();
      this.sendHeld(Infinity);
      if (this.hasSession) this.sendFrame(joined([frames.close], [text]));
      this.startClosing(this.hasSession ? this.options.timeout : 250, this.hasSession ? "the server did not confirm the close" : undefined);
    }
    return this.closed;
  }

  private port(name: keyof P): PkPort {
    return this.byName.get(name) ?? fail("type", `the protocol has no pipe ${String(name)}`);
  }

  private startClosing(wait: number, error?: string): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.deadline = setTimeout(() => this.end(error), wait);
  }

  private end(cause?: unknown): void {
    if (this.state === "closed") return;
    this.state = "closed";
    clearTimeout(this.deadline);
    clearTimeout(this.flusher);
    clearInterval(this.pinger);
    this.transport.close();
    const error = cause instanceof PkError ? cause : new PkError("closed", String(cause ?? "the server closed the connection"));
    this.settleOpened(error);
    this.settleClosed(cause === undefined ? { reason: this.reason } : { reason: this.reason, error });
  }

  private guarded(size: number, work: () => void): void {
    if (this.early && this.state === "open") return void this.early.push(() => this.guarded(size, work));
    this.stats.bytesReceived += size;
    try {
      if (this.state !== "closed") work();
    } catch (error) {
      this.end(error);
    }
  }

  private sendFrame(frame: Uint8Array): void {
    if (this.transport.queued() > this.options.maxQueue + this.options.maxPacket) this.end(new PkError("limit", "the server is not reading"));
    if (this.state === "closed") return;
    this.stats.bytesSent += frame.length;
    this.transport.sendFrame(frame);
  }

  private sendDatagram(kind: number, payload: Uint8Array): void {
    const w = new PkOutput();
    w.uint32(++this.number);
    w.uint8(kind);
    w.bytes(payload);
    this.path.sent++;
    this.stats.bytesSent += w.pos;
    this.transport.sendDatagram?.(w.data.subarray(0, w.pos));
  }

  private sendHeld(window: number): void {
    if (this.credits.spent - this.credits.repaid >= window) return;
    for (const packet of packets([...this.byName.values()].flatMap((port) => port.held.splice(0)), this.options.maxPacket)) {
      this.credits.spent += creditOf(packet);
      this.sendFrame(joined([frames.unreliable, ++this.number], [packet]));
    }
  }

  private onHello(r: PkInput): void {
    if (r.data.length < 5 || r.text(3) !== "pk\u0001") fail("mismatch", "what the server sent is no handshake");
    const [oldest, newest] = [r.uvarint(), r.uvarint()];
    if (this.version < oldest || this.version > newest) fail("mismatch", `this client speaks version ${this.version}, and the server ${oldest} to ${newest}`);
    this.hasSession = ((r.data[r.pos] ?? 0) & 1) > 0;
    const w = new PkOutput();
    w.uvarint(this.byCode.size);
    for (const { name, pipe } of this.byCode.values()) {
      w.uint8(pipe.code);
      putCode(w, "bytes", 64, pipe.fingerprint);
      w.uint8(utf8.encode(name).length);
      w.bytes(utf8.encode(name));
    }
    this.sendFrame(w.data.subarray(0, w.pos));
    this.state = "roster";
  }

  private onRoster(r: PkInput): void {
    const missing = new Set(this.byCode.values());
    for (let left = r.uvarint(); left > 0; left--) {
      const [code, fingerprint, name] = [r.uint8(), getCode(r, "bytes", 64), r.text(r.uint8())];
      const port = this.byCode.get(code) ?? fail("mismatch", `only the server has the pipe ${JSON.stringify(name)}`);
      if (port.pipe.fingerprint !== fingerprint) fail("mismatch", `the pipe ${JSON.stringify(port.name)} carries a different type at the server`);
      if ((this.byName.get(name) ?? port) !== port) fail("mismatch", `the pipe ${JSON.stringify(name)} has another code at the server`);
      missing.delete(port);
    }
    for (const { name } of missing) fail("mismatch", `the server does not have the pipe ${JSON.stringify(name)}`);
    this.state = "open";
    clearTimeout(this.deadline);
    this.settleOpened();
    setTimeout(() => {
      const early = this.early ?? [];
      this.early = null;
      for (const work of early) work();
    });
    if (!this.hasSession) return;
    this.pinger = setInterval(() => this.ping(), this.options.pingInterval);
    this.ping();
  }

  private ping(): void {
    if (this.state !== "open") return;
    if (performance.now() - this.heard > this.options.idleTimeout) return this.end("the server has gone silent");
    if (this.transport.sendDatagram && this.path.sent === this.path.sentAtPing) this.sendDatagram(1, new Uint8Array(8));
    this.path.sentAtPing = this.path.sent;
    this.sendFrame(joined([frames.ping, Math.round(1000 * performance.now()), this.path.sent]));
  }

  private onPong(r: PkInput): void {
    const { path, stats } = this;
    const received = r.uvarint();
    stats.datagrams ||= received > path.lastReceived && !!this.transport.sendDatagram;
    if (r.pos === r.data.length) return;
    const sample = performance.now() - r.uvarint() / 1000;
    const sent = r.uvarint();
    stats.roundTrip += (sample - stats.roundTrip) / (stats.roundTrip ? 8 : 1);
    path.missed = received > path.lastReceived ? 0 : path.missed + sent - path.lastSent;
    [path.lastSent, path.lastReceived] = [sent, received];
    stats.datagrams &&= path.missed <= 2;
  }

  private onFrame(frame: Uint8Array): void {
    const r = new PkInput(frame);
    this.heard = performance.now();
    if (frame.length > Math.max(this.options.maxPacket, 2 ** 17) + 11) fail("limit", "the server sent too long a frame");
    if (this.state === "hello") return this.onHello(r);
    if (this.state === "roster") return this.onRoster(r);
    if (!this.hasSession || frame.length === 0) return this.deliver(this.split(frame), 0);
    const kind = r.uint8();
    if (kind === frames.closed && this.state === "closing") return this.end();
    if (kind === frames.close) {
      this.reason = fromUtf8.decode(frame.subarray(1));
      this.flush();
      this.sendFrame(joined([frames.closed]));
      this.startClosing(this.options.timeout);
    }
    if (this.state !== "open") return;
    if (kind === frames.reliable) this.deliver(this.split(frame.subarray(1)), 0);
    else if (kind === frames.unreliable) this.onUnreliable(r.uvarint(), frame.subarray(r.pos));
    else if (kind === frames.ping) this.sendFrame(joined([frames.pong, this.path.received], [frame.subarray(1, 33)]));
    else if (kind === frames.pong) this.onPong(r);
    else if (kind === frames.consumed) {
      this.credits.repaid = r.uvarint();
      this.sendHeld(16);
    }
  }

  private onUnreliable(number: number, packet: Uint8Array): void {
    const { credits } = this;
    this.deliver(this.split(packet), number);
    credits.consumed += creditOf(packet);
    if (credits.consumed - credits.reported < 4 || this.state !== "open") return;
    credits.reported = credits.consumed;
    this.sendFrame(joined([frames.consumed, credits.consumed]));
  }

  // The layer below refuses a datagram that is forged or replayed.
  private onDatagram(datagram: Uint8Array): void {
    if (this.state !== "open" || !this.hasSession) return;
    if (++this.path.received === 1) this.sendFrame(joined([frames.pong, 1]));
    let messages: [PkPort, unknown][];
    let number: number;
    try {
      const r = new PkInput(datagram);
      number = r.uint32();
      messages = r.uint8() === 0 ? this.split(datagram.subarray(r.pos)) : [];
    } catch {
      this.stats.dropped++;
      return;
    }
    this.deliver(messages, number);
  }

  // Decodes a whole packet, before any handler runs.
  private split(packet: Uint8Array): [PkPort, unknown][] {
    const messages: [PkPort, unknown][] = [];
    for (const r = new PkInput(packet); r.pos < packet.length; ) {
      const code = r.uint8();
      const port = this.byCode.get(code) ?? fail("invalid", `no pipe has code ${code}`);
      try {
        messages.push([port, port.pipe.read(r)]);
        r.align();
      } catch (error) {
        throw within(error, port.name, "invalid");
      }
    }
    return messages;
  }

  private deliver(messages: [PkPort, unknown][], number: number): void {
    for (const [port, value] of messages) {
      if (this.state !== "open") return;
      if (number > 0 && number < port.newest) {
        this.stats.dropped++;
      } else {
        port.newest = Math.max(port.newest, number);
        port.handler?.(value as never);
      }
    }
  }
}

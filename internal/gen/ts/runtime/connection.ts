import type { PkEnding, PkOptions, PkPipe, PkProtocol, PkStats } from "./protocol.js";
import { withDefaults } from "./protocol.js";
import type { PkOutgoing, PkPort } from "./session.js";
import { PkFlight, PkLineup, PkPath, creditOf, datagramRoom, frames, joined, packets, pkDatagrams, pkSizes } from "./session.js";
import type { PkListener, PkTransport } from "./transports.js";
import type { PkMismatch } from "./wire.js";
import { PkError, PkInput, PkOutput, fail, fromUtf8, getCode, putCode, toMessage, utf8, within } from "./wire.js";

/** A connection to the server. P gives the type of each pipe, and Sent and Received name the pipes of each direction. */
export class PkConnection<P, Sent extends keyof P = keyof P, Received extends keyof P = keyof P> {
  readonly stats: Required<PkStats> = { bytesSent: 0, bytesReceived: 0, roundTrip: 0, datagrams: false, dropped: 0, silence: 0 };
  /** Settles once the handshake has. */
  readonly opened: Promise<void>;
  /** Resolves once the connection has ended, however it did. */
  readonly closed: Promise<PkEnding>;

  private readonly transport: PkTransport;
  private readonly versions: Omit<PkMismatch, "reason" | "pipe">;
  private readonly options: Required<PkOptions>;
  private readonly maxFrame: number;
  private readonly byName = new Map<unknown, PkPort>();
  private readonly byCode = new Map<number, PkPort>();
  private state: "hello" | "roster" | "open" | "closing" | "closed" = "hello";
  private hasSession = false;
  private early: (() => void)[] | null = []; // what arrived before the caller could add its handlers
  private heard = performance.now();

  protected gathered: PkOutgoing[] = [];
  private readonly lineup = new PkLineup();
  private readonly path = new PkPath();
  private number = 0; // of the last datagram or unreliable frame
  private datagramsAccepted = 0;
  private readonly credits = { consumed: 0, reported: 0 }; // of the server's unreliable frames
  private readonly flight = new PkFlight();
  private drainers: (() => void)[] = [];

  // These count reliable messages, so that a close can tell whether any were lost.
  private readonly reliable = { accepted: 0, handled: 0, handledByServer: Infinity };
  private hasServerClosed = false;
  private reason = "";

  private deadline: ReturnType<typeof setTimeout>;
  protected flusher: ReturnType<typeof setTimeout> | undefined;
  private backlogWatch: ReturnType<typeof setTimeout> | undefined;
  private pinger: ReturnType<typeof setInterval> | undefined;
  private settleOpened: (error?: PkError) => void = () => undefined;
  private settleClosed: (ending: PkEnding) => void = () => undefined;

  constructor(protocol: PkProtocol<P>, transport: PkTransport, options: PkOptions) {
    this.transport = transport;
    this.versions = { clientOldest: protocol.oldest ?? protocol.version, clientNewest: protocol.version, serverOldest: 0, serverNewest: Infinity };
    this.options = withDefaults(options);
    // However low maxPacket is, the longest roster must fit. A frame's header takes up to 11 bytes.
    this.maxFrame = Math.max(this.options.maxPacket, 2 ** 17) + 11;
    for (const [name, pipe] of Object.entries<PkPipe<unknown>>(protocol.pipes)) {
      this.byName.set(name, { name, pipe, newest: 0 });
    }
    this.opened = new Promise((resolve, reject) => {
      this.settleOpened = (error): void => (error ? reject(error) : resolve());
    });
    this.closed = new Promise((resolve) => {
      this.settleClosed = resolve;
    });
    this.deadline = setTimeout(() => this.end("the handshake took too long"), this.options.timeout);
    const listener: PkListener = {
      frame: (frame) => this.guarded(frame.length, () => this.onFrame(frame)),
      datagram: (datagram) => this.guarded(datagram.length, () => this.onDatagram(datagram)),
      ended: (error) => this.guarded(0, () => this.onEnded(error)),
      progress: () => {
        this.heard = performance.now();
      },
    };
    transport.start(listener, this.maxFrame);
    const offerOfSession = 1;
    this.sendFrame(joined([0x70, 0x6b, 1, this.versions.clientOldest, protocol.version, offerOfSession]));
  }

  /** The version that the handshake has agreed on, which is the newest that both sides speak. */
  get version(): number {
    return Math.min(this.versions.clientNewest, this.versions.serverNewest);
  }

  /** Makes handler receive the messages of a pipe, in place of any earlier one. If it throws, the connection ends. */
  on<Name extends Received>(name: Name, handler: (value: P[Name]) => void): void {
    this.port(name).handler = handler;
  }

  /** Adds a message to the next flush. It returns false if the connection has ended, and throws if the value cannot be sent. */
  send<Name extends Sent>(name: Name, value: P[Name]): boolean {
    const port = this.port(name);
    const message = toMessage(port.name, value, (w) => {
      if (port.fingerprint === undefined) fail("type", `version ${this.version} does not have this pipe`);
      w.version = this.version;
      w.uint8(port.pipe.code);
      port.pipe.write(w, value);
      if (w.pos > this.options.maxPacket) fail("limit", "the message is longer than maxPacket");
      if (w.pos - 1 > (port.pipe.maxBytes ?? Infinity)) fail("limit", `the value is longer than the ${port.pipe.maxBytes} bytes that its pipe allows`);
    });
    if (this.state !== "open") return false;
    const isReliable = !(port.pipe.unreliable && this.hasSession);
    if (isReliable) this.reliable.accepted++;
    this.gathered.push({ port, message, isReliable });
    this.flusher ??= setTimeout(() => this.flush(), this.options.maxDelay);
    return true;
  }

  /** Sends what has been gathered. Call it at the end of each frame of the game. */
  flush(): void {
    clearTimeout(this.flusher);
    this.flusher = undefined;
    if (this.state !== "open") return;
    const flush = this.gathered;
    this.gathered = [];

    // The messages of one pipe all go the same way, so that none overtakes another.
    const room = Math.min(this.packetRoom(), (this.transport.maxDatagram?.() ?? Infinity) - pkSizes.datagramHeader);
    const unreliable = flush.filter(({ isReliable }) => !isReliable);
    const tooLong = new Set(unreliable.filter(({ message }) => message.length > room).map(({ port }) => port));
    const goesByDatagram = (outgoing: PkOutgoing): boolean => this.stats.datagrams && !outgoing.isReliable && !tooLong.has(outgoing.port);

    const renewed = new Set(unreliable.map(({ port }) => port));
    this.stats.dropped += this.lineup.add(flush.filter((outgoing) => !goesByDatagram(outgoing)), renewed);
    this.sendLineup("nothing");
    for (const packet of packets(flush.filter(goesByDatagram).map(({ message }) => message), room)) this.sendDatagram(pkDatagrams.packet, packet);
  }

  /** Flushes, and waits until the link has room for more. Await it after each part of a large transfer. */
  async drain(): Promise<void> {
    this.flush();
    this.sendLineup("reliable");
    const { flight } = this;
    const { sent } = flight;
    if (this.state === "open" && this.hasSession && flight.sent - flight.pinged > pkSizes.unpinged) this.ping();
    while (this.state === "open" && this.hasSession && sent - flight.confirmed > flight.window) {
      await new Promise<void>((resume) => this.drainers.push(resume));
    }
  }

  /** Flushes, and closes with a reason of up to 1,024 bytes, which the server reads. */
  close(reason = ""): Promise<PkEnding> {
    const text = utf8.encode(reason);
    if (text.length > pkSizes.reason) fail("limit", "the reason is longer than 1,024 bytes");
    this.flush();
    this.sendLineup("all");
    if (this.state === "open" && this.hasSession) {
      this.sendFrame(joined([frames.handled, this.reliable.handled]));
      this.sendFrame(joined([frames.close], [text]));
    }
    // A server with no session confirms nothing, so it only gets a moment to read.
    this.startClosing(this.hasSession ? this.options.timeout : 250);
    return this.closed;
  }

  private port(name: keyof P): PkPort {
    return this.byName.get(name) ?? fail("type", `the protocol has no pipe ${String(name)}`);
  }

  private packetRoom(): number {
    return Math.min(datagramRoom, this.options.maxPacket);
  }

  private startClosing(wait: number): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.deadline = setTimeout(() => this.onEnded(), wait);
  }

  // The stream has ended, or the wait for that has.
  private onEnded(error?: unknown): void {
    if (this.hasServerClosed) this.endInOrder();
    else if (this.hasSession && this.state === "closing") this.end("the server did not confirm the close");
    else if (this.hasSession && this.state === "open") this.end(error ?? "the stream ended with no close, so messages may have been lost");
    else if (error !== undefined) this.end(error);
    else if (this.gathered.length > 0 || this.transport.queued() > 0) this.end("the connection closed with messages unsent");
    else this.end();
  }

  private endInOrder(): void {
    const { accepted, handledByServer } = this.reliable;
    if (handledByServer >= accepted) return this.end();
    const reason = this.reason && `: ${JSON.stringify(this.reason)}`;
    this.end(`the server closed the connection after ${handledByServer} of ${accepted} reliable messages${reason}`);
  }

  private end(cause?: unknown): void {
    if (this.state === "closed") return;
    this.state = "closed";
    clearTimeout(this.deadline);
    clearTimeout(this.flusher);
    clearTimeout(this.backlogWatch);
    clearInterval(this.pinger);
    this.transport.close(cause !== undefined && !this.hasServerClosed);
    this.wakeDrainers();
    const error = cause instanceof PkError ? cause : new PkError("closed", String(cause ?? "the server closed the connection"));
    this.settleOpened(error);
    this.settleClosed(cause === undefined ? { reason: this.reason } : { reason: this.reason, error });
  }

  private wakeDrainers(): void {
    for (const resume of this.drainers.splice(0)) resume();
  }

  // Runs work for something of size bytes that has arrived. An error ends the connection.
  private guarded(size: number, work: () => void): void {
    if (this.early && this.state === "open") {
      this.early.push(() => this.guarded(size, work));
      return;
    }
    this.stats.bytesReceived += size;
    try {
      if (this.state !== "closed") work();
    } catch (error) {
      this.end(error);
    }
  }

  private sendFrame(frame: Uint8Array): void {
    if (this.state === "closed") return;
    this.stats.bytesSent += frame.length;
    this.flight.sent += frame.length;
    this.transport.sendFrame(frame);
    if (this.hasBacklog()) this.backlogWatch ??= setTimeout(() => this.watchBacklog(Infinity));
  }

  private hasBacklog(): boolean {
    return this.transport.queued() > this.options.maxQueue + this.options.maxPacket;
  }

  // What a socket says is queued can fall only between tasks, so one look proves nothing.
  private watchBacklog(before: number): void {
    const queued = this.transport.queued();
    if (!this.hasBacklog()) this.backlogWatch = undefined;
    else if (queued >= before) this.end(new PkError("limit", "the server is not reading"));
    else this.backlogWatch = setTimeout(() => this.watchBacklog(queued), 1000);
  }

  private sendDatagram(kind: number, payload: Uint8Array): void {
    if (this.state !== "open") return;
    const w = new PkOutput();
    this.number++;
    w.uint32(this.number);
    w.uint8(kind);
    w.bytes(payload);
    this.path.sent(performance.now());
    this.stats.bytesSent += w.pos;
    this.transport.sendDatagram?.(w.data.subarray(0, w.pos));
  }

  private sendLineup(force: "nothing" | "reliable" | "all"): void {
    if (this.state !== "open") return;
    for (const { packet, isReliable } of this.lineup.release(force, this.packetRoom())) {
      if (isReliable) {
        this.sendFrame(joined(this.hasSession ? [frames.reliable] : [], [packet]));
      } else {
        this.number++;
        this.sendFrame(joined([frames.unreliable, this.number], [packet]));
      }
    }
  }

  private onHello(r: PkInput): void {
    if (r.data.length < 5 || r.text(3) !== "pk\u0001") fail("mismatch", "what the server sent is no handshake");
    this.agree(r.uvarint(), r.uvarint());
    const offer = r.data[r.pos] ?? 0;
    this.hasSession = (offer & 1) > 0;
    const w = new PkOutput();
    w.uvarint(this.byCode.size);
    for (const { name, pipe, fingerprint = 0n } of this.byCode.values()) {
      w.uint8(pipe.code);
      putCode(w, "bytes", 64, fingerprint);
      w.uint8(utf8.encode(name).length);
      w.bytes(utf8.encode(name));
    }
    this.sendFrame(w.data.subarray(0, w.pos));
    this.state = "roster";
  }

  // Settles the version, and which pipes there are in it.
  private agree(serverOldest: number, serverNewest: number): void {
    const { clientOldest, clientNewest } = Object.assign(this.versions, { serverOldest, serverNewest });
    const spoken = `it speaks versions ${clientOldest} to ${clientNewest}, and the server ${serverOldest} to ${serverNewest}`;
    if (clientNewest < serverOldest) this.mismatch("clientTooOld", `this client is too old: ${spoken}`);
    if (this.version < Math.max(clientOldest, serverOldest)) this.mismatch("clientTooNew", `this client is too new: ${spoken}`);
    for (const port of this.byName.values()) {
      const fingerprint = port.pipe.fingerprintIn ? port.pipe.fingerprintIn(this.version) : port.pipe.fingerprint;
      if (fingerprint === undefined) continue;
      port.fingerprint = fingerprint;
      this.byCode.set(port.pipe.code, port);
    }
  }

  private mismatch(reason: PkMismatch["reason"], detail: string, pipe = ""): never {
    const error = new PkError("mismatch", detail);
    error.mismatch = { reason, pipe, ...this.versions };
    throw error;
  }

  private onRoster(r: PkInput): void {
    const missing = new Set(this.byCode.values());
    for (let left = r.uvarint(); left > 0; left--) {
      const code = r.uint8();
      const fingerprint = getCode(r, "bytes", 64);
      const name = r.text(r.uint8());
      const port = this.byCode.get(code) ?? this.mismatch("layoutDiffers", `only the server has the pipe ${JSON.stringify(name)}`, name);
      if (port.fingerprint !== fingerprint) this.mismatch("layoutDiffers", `the pipe ${JSON.stringify(port.name)} carries a different type at the server`, port.name);
      const namesake = this.byName.get(name) ?? port;
      if (namesake !== port && namesake.fingerprint !== undefined) this.mismatch("layoutDiffers", `the pipe ${JSON.stringify(name)} has another code at the server`, name);
      missing.delete(port);
    }
    for (const { name } of missing) this.mismatch("layoutDiffers", `the server does not have the pipe ${JSON.stringify(name)}`, name);
    this.state = "open";
    clearTimeout(this.deadline);
    this.settleOpened();
    // The caller of connect resumes before this timer, and adds its handlers.
    setTimeout(() => {
      const early = this.early ?? [];
      this.early = null;
      for (const work of early) work();
    });
    if (!this.hasSession) return;
    this.pinger = setInterval(() => this.tick(), this.options.pingInterval);
    this.tick();
  }

  private tick(): void {
    if (this.state !== "open") return;
    this.stats.silence = performance.now() - this.heard;
    if (this.stats.silence > this.options.idleTimeout) return this.end("the server has gone silent");
    this.sendLineup("reliable");
    // The next pong needs some datagram to count.
    if (this.transport.sendDatagram && this.path.isQuiet) this.sendDatagram(pkDatagrams.probe, new Uint8Array(pkSizes.probe));
    this.path.isQuiet = true;
    this.ping();
  }

  // The pong echoes the time in microseconds, the bytes that came before the ping, and how many of those were unconfirmed.
  private ping(): void {
    const { sent, confirmed } = this.flight;
    this.flight.pinged = sent;
    this.sendFrame(joined([frames.ping, Math.round(1000 * performance.now()), sent, sent - confirmed]));
  }

  private onPong(r: PkInput): void {
    const { stats } = this;
    const arrived = r.uvarint();
    let settled = -Infinity;
    if (r.pos < r.data.length) {
      const pingedAt = r.uvarint() / 1000;
      const sample = performance.now() - pingedAt;
      stats.roundTrip = stats.roundTrip ? stats.roundTrip + (sample - stats.roundTrip) / 8 : sample;
      settled = pingedAt - this.options.pingInterval / 4; // A ping may overtake the datagrams just before it.
      this.flight.confirmed = r.uvarint();
      this.flight.measure(sample, r.uvarint(), this.options.maxQueue);
      this.wakeDrainers();
    }
    this.path.count(arrived, settled);
    stats.datagrams = this.path.isUsable && this.transport.sendDatagram !== undefined;
  }

  private onFrame(frame: Uint8Array): void {
    const r = new PkInput(frame);
    this.heard = performance.now();
    if (frame.length > this.maxFrame) fail("limit", "the server sent too long a frame");
    if (this.state === "hello") return this.onHello(r);
    if (this.state === "roster") return this.onRoster(r);
    if (!this.hasSession || frame.length === 0) return this.deliver(this.split(frame), 0);

    const kind = r.uint8();
    const body = frame.subarray(1);
    if (kind === frames.handled) this.reliable.handledByServer = r.uvarint();
    else if (kind === frames.close) this.onClose(fromUtf8.decode(body));
    else if (kind === frames.closed && this.state === "closing") this.endInOrder();
    else if (this.state !== "open") return;
    else if (kind === frames.reliable) this.deliver(this.split(body), 0);
    else if (kind === frames.unreliable) this.onUnreliable(r.uvarint(), frame.subarray(r.pos));
    else if (kind === frames.ping) this.sendFrame(joined([frames.pong, this.datagramsAccepted], [body.subarray(0, 32)]));
    else if (kind === frames.pong) this.onPong(r);
    else if (kind === frames.consumed) {
      this.lineup.repay(r.uvarint());
      this.sendLineup("nothing");
    }
  }

  // Confirms the server's close. The server then ends the stream.
  private onClose(reason: string): void {
    this.reason = reason;
    this.hasServerClosed = true;
    // An older server gives no count, but it cannot have handled what has not left.
    const unsent = this.gathered.filter(({ isReliable }) => isReliable).length;
    this.reliable.handledByServer = Math.min(this.reliable.handledByServer, this.reliable.accepted - unsent);
    this.sendFrame(joined([frames.closed]));
    this.startClosing(this.options.timeout);
  }

  private onUnreliable(number: number, packet: Uint8Array): void {
    const { credits } = this;
    this.deliver(this.split(packet), number);
    credits.consumed += creditOf(packet.length);
    if (credits.consumed - credits.reported < 4 || this.state !== "open") return;
    credits.reported = credits.consumed;
    this.sendFrame(joined([frames.consumed, credits.consumed]));
  }

  // The layer below refuses a datagram that is forged or replayed.
  private onDatagram(datagram: Uint8Array): void {
    if (this.state !== "open" || !this.hasSession) return;
    this.heard = performance.now();
    this.datagramsAccepted++;
    if (this.datagramsAccepted === 1) {
      // The server need not wait for its next ping, and learns that probes are answered.
      this.sendFrame(joined([frames.pong, 1]));
      this.sendFrame(joined([frames.probed, 0]));
    }
    let messages: [PkPort, unknown][] = [];
    let number: number;
    try {
      const r = new PkInput(datagram);
      number = r.uint32();
      const kind = r.uint8();
      const payload = datagram.subarray(r.pos);
      if (kind === pkDatagrams.packet) messages = this.split(payload);
      if (kind === pkDatagrams.probe && payload.length > pkSizes.probe) this.sendFrame(joined([frames.probed, payload.length]));
    } catch {
      this.stats.dropped++;
      return;
    }
    this.deliver(messages, number);
  }

  // Decodes a whole packet, before any handler runs.
  private split(packet: Uint8Array): [PkPort, unknown][] {
    const messages: [PkPort, unknown][] = [];
    const r = new PkInput(packet);
    r.version = this.version;
    while (r.pos < packet.length) {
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

  // A reliable packet has the number 0.
  private deliver(messages: [PkPort, unknown][], number: number): void {
    for (const [port, value] of messages) {
      if (this.state !== "open") return;
      const isLate = number > 0 && number < port.newest;
      if (isLate) {
        this.stats.dropped++;
        continue;
      }
      // The count comes first, since the handler may be the one that closes.
      if (number === 0) this.reliable.handled++;
      port.newest = Math.max(port.newest, number);
      port.handler?.(value as never);
    }
  }
}

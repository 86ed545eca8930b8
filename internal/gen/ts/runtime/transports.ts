import { PkError, PkOutput } from "./wire.js";

/** What a transport tells its connection. It calls ended once, with no error if the peer closed in good order. */
export interface PkListener {
  frame(frame: Uint8Array): void;
  datagram(datagram: Uint8Array): void;
  ended(error?: unknown): void;
  /** A part of a frame has arrived, which shows that the peer is alive. */
  progress?(): void;
}

/** A reliable stream of frames, with datagrams beside it if it has sendDatagram. It may be used at once. */
export interface PkTransport {
  start(listener: PkListener, maxFrame: number): void;
  sendFrame(frame: Uint8Array): void;
  sendDatagram?(datagram: Uint8Array): void;
  /** The longest datagram that sendDatagram takes, if there is a limit. */
  maxDatagram?(): number;
  /** The bytes that wait to be written. */
  queued(): number;
  /** If the connection has failed, the peer should not take the close for a page that leaves. */
  close(hasFailed?: boolean): void;
}

/** Returns a transport over a WebSocket: to a ws: or wss: URL, or one that has just been made. */
export function webSocket(target: string | URL | WebSocket): PkTransport {
  const socket = typeof target === "string" || target instanceof URL ? new WebSocket(target) : target;
  const early: Uint8Array[] = [];
  socket.binaryType = "arraybuffer";
  return {
    start(listener): void {
      socket.addEventListener("open", () => early.splice(0).forEach((frame) => socket.send(frame.slice())));
      socket.addEventListener("message", ({ data }: { data: unknown }) => {
        if (data instanceof ArrayBuffer) listener.frame(new Uint8Array(data));
        else listener.ended(new PkError("invalid", "the peer sent a text message"));
      });
      socket.addEventListener("error", () => listener.ended("the WebSocket failed"));
      socket.addEventListener("close", ({ code }: { code: number }) => {
        const isOrderly = code === 1000 || code === 1001 || code === 1005; // normal, going away, and no code
        listener.ended(isOrderly ? undefined : `the WebSocket closed with code ${code}`);
      });
    },
    sendFrame(frame): void {
      // By the WebSockets standard, send throws while connecting, and drops the frame once closed.
      const isConnecting = socket.readyState === 0;
      if (isConnecting) early.push(frame);
      else socket.send(frame.slice());
    },
    queued: () => socket.bufferedAmount,
    // The standard lets a script give only 1000, or a code from 3000 to 4999.
    close: (hasFailed) => socket.close(hasFailed ? 4000 : 1000),
  };
}

function framed(frame: Uint8Array): Uint8Array {
  const w = new PkOutput();
  w.uvarint(frame.length);
  w.bytes(frame);
  return w.data.subarray(0, w.pos);
}

interface PkDeframer {
  push(chunk: Uint8Array): void;
  end(): void;
}

// Cuts the chunks of a stream into frames.
function deframer(listener: PkListener, maxFrame: number): PkDeframer {
  let body = new PkOutput();
  let size = 0;
  let scale = 1; // of the next byte of the length, or 0 once the length is whole
  return {
    push(chunk): void {
      listener.progress?.();
      let at = 0;
      while (at < chunk.length) {
        if (scale > 0) {
          const group = chunk[at] ?? 0;
          at++;
          size += (group & 127) * scale;
          scale = group < 128 ? 0 : scale * 128;
        } else {
          const part = chunk.subarray(at, at + size - body.pos);
          body.bytes(part);
          at += part.length;
        }
        if (size > maxFrame || scale > 2 ** 35) return listener.ended(new PkError("limit", "the peer sent too long a frame"));
        if (scale === 0 && body.pos === size) {
          const frame = body.data.subarray(0, size);
          body = new PkOutput();
          size = 0;
          scale = 1;
          listener.frame(frame);
        }
      }
    },
    end(): void {
      const isBetweenFrames = scale === 1;
      listener.ended(isBetweenFrames ? undefined : "the stream ended in the middle of a frame");
    },
  };
}

/** What is needed of a socket of node:net or node:tls. */
export interface PkSocket {
  readonly writableLength: number;
  on(event: "data", listener: (chunk: Uint8Array) => void): unknown;
  on(event: "error" | "close", listener: (cause?: unknown) => void): unknown;
  setNoDelay(on: boolean): unknown;
  write(chunk: Uint8Array): unknown;
  destroy(): unknown;
}

/** Returns a transport over a TCP or TLS socket of Node's that has just been made. */
export function nodeSocket(socket: PkSocket): PkTransport {
  socket.setNoDelay(true);
  return {
    start(listener, maxFrame): void {
      const incoming = deframer(listener, maxFrame);
      socket.on("data", (chunk) => incoming.push(chunk));
      socket.on("error", (cause) => listener.ended(cause));
      socket.on("close", () => incoming.end());
    },
    sendFrame: (frame) => void socket.write(framed(frame)),
    queued: () => socket.writableLength,
    close: () => void socket.destroy(),
  };
}

interface PkStreams {
  readonly readable: ReadableStream;
  readonly writable: WritableStream;
}

/** What is needed of a browser's WebTransport. */
export interface PkWebTransport {
  readonly ready: Promise<unknown>;
  readonly closed: Promise<unknown>;
  readonly datagrams: {
    readonly readable: ReadableStream;
    readonly maxDatagramSize?: number;
    /** The standard's form, which Safari has. */
    createWritable?(): WritableStream;
    /** The older form, which Chromium and Firefox have. */
    readonly writable?: WritableStream;
  };
  createBidirectionalStream(): Promise<PkStreams>;
  close(info?: { closeCode?: number }): void;
}

async function pump(readable: ReadableStream<Uint8Array>, each: (chunk: Uint8Array) => void): Promise<void> {
  const reader = readable.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) each(next.value);
}

function ignore(): void {
  // The stream's reader reports a session that has failed.
}

/** Returns a transport over a WebTransport that has just been made. */
export function webTransport(session: PkWebTransport): PkTransport {
  const stream = session.ready.then(() => session.createBidirectionalStream());
  const frameWriter = stream.then(({ writable }) => writable.getWriter());
  const datagramWriter = (session.datagrams.createWritable?.() ?? session.datagrams.writable)?.getWriter();
  let queued = 0;
  // A session that fails, or is closed while it connects, rejects ready and closed. Its close never throws.
  session.closed.catch(ignore);
  frameWriter.catch(ignore);
  return {
    start(listener, maxFrame): void {
      const incoming = deframer(listener, maxFrame);
      stream
        .then(({ readable }) => pump(readable, (chunk) => incoming.push(chunk)))
        .then(() => incoming.end(), (cause: unknown) => listener.ended(cause));
      pump(session.datagrams.readable, (datagram) => listener.datagram(datagram)).catch(ignore);
    },
    sendFrame(frame): void {
      queued += frame.length;
      frameWriter.then((writer) => writer.write(framed(frame))).then(() => (queued -= frame.length), ignore);
    },
    sendDatagram(datagram): void {
      // By the WebTransport standard, a datagram that waits in the writer never expires, and
      // would be sent however stale it is. desiredSize starts at 1, and falls with each that waits.
      const mostWaiting = 64;
      const waiting = 1 - (datagramWriter?.desiredSize ?? 1);
      if (waiting < mostWaiting) datagramWriter?.write(datagram).catch(ignore);
    },
    // The standard has a browser drop a longer datagram without a word.
    maxDatagram: () => session.datagrams.maxDatagramSize ?? Infinity,
    queued: () => queued,
    close(hasFailed): void {
      if (!hasFailed) return session.close({ closeCode: 0 });
      // Firefox may drop a session without sending its code, which looks like a page that
      // leaves. So the stream is reset first, and the reset gets a moment to arrive.
      frameWriter.then((writer) => writer.abort()).catch(ignore);
      setTimeout(() => session.close({ closeCode: 1 }), 1000);
    },
  };
}

import { PkError, PkInput, PkOutput } from "./wire.js";

// This file is what a game gives to a connection, and what it reads from one.

export interface PkPipe<T> {
  code: number;
  fingerprint: bigint;
  fingerprintIn?(version: number): bigint | undefined; // if versions differ; undefined where one lacks the pipe
  unreliable: boolean;
  maxBytes?: number;
  read(r: PkInput): T;
  write(w: PkOutput, value: T): void;
}

export interface PkProtocol<P> {
  version: number; // the newest
  oldest?: number;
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
  /** What may wait to be written. Past it, a backlog that does not shrink for a second ends the connection. The default is 1 MiB. */
  maxQueue?: number;
}

// An option that is given as undefined has its default too.
export function withDefaults(options: PkOptions): Required<PkOptions> {
  // The HTML standard cuts a timer's delay to 32 bits, so a timer of Infinity would run at once.
  const longestDelay = 2 ** 31 - 1;
  return {
    timeout: Math.min(options.timeout ?? 5000, longestDelay),
    idleTimeout: options.idleTimeout ?? 30000,
    pingInterval: Math.min(options.pingInterval ?? 500, longestDelay),
    maxDelay: Math.min(options.maxDelay ?? 20, longestDelay),
    maxPacket: options.maxPacket ?? 2 ** 20,
    maxQueue: options.maxQueue ?? 2 ** 20,
  };
}

/** How a connection ended. */
export interface PkEnding {
  /** The server's reason, which is a stranger's text, or "". */
  reason: string;
  /** Set if it failed, or if the server may lack a reliable message that send accepted. */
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
  /** The milliseconds for which nothing had arrived, as of the last ping. */
  silence?: number;
}

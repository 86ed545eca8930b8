import type { PkPipe } from "./protocol.js";
import { PkOutput } from "./wire.js";

// This file is the parts of a session that have no transport and no timer.

// A pipe on one connection.
export interface PkPort {
  name: string;
  pipe: PkPipe<unknown>;
  fingerprint?: bigint; // in the agreed version, unless that lacks the pipe
  handler?: (value: never) => void;
  newest: number; // the number of the last unreliable packet that brought it a message
}

// A message that has been encoded, and has not been sent.
export interface PkOutgoing {
  port: PkPort;
  message: Uint8Array;
  isReliable: boolean;
}

// The first byte of each frame of a session.
export const frames = { reliable: 0, unreliable: 1, consumed: 2, ping: 3, pong: 4, close: 5, closed: 6, handled: 8, probed: 9 } as const;

// The byte of a datagram that follows its number.
export const pkDatagrams = { packet: 0, probe: 1 } as const;

// The bytes of messages that fit a datagram inside QUIC.
export const datagramRoom = 1145;

export const pkSizes = {
  datagramHeader: 5,
  probe: 8, // A longer probe tests the path's size, and is answered.
  reason: 1024,
  heldReliable: 16 * 1024, // that may wait behind a shut window
  leastWindow: 20 * 1024, // lets a part of 16 KB follow another at once
  unpinged: 4 * 1024, // that drain sends no ping for
} as const;

// Returns each number as a uvarint, and then the parts.
export function joined(numbers: number[], parts: Uint8Array[] = []): Uint8Array {
  const w = new PkOutput();
  for (const n of numbers) w.uvarint(n);
  for (const part of parts) w.bytes(part);
  return w.data.subarray(0, w.pos);
}

// Cuts messages into packets of room bytes at most. A longer message travels alone.
export function packets(messages: Uint8Array[], room: number): Uint8Array[] {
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

// Returns the cost of an unreliable frame whose packet has size bytes.
export function creditOf(size: number): number {
  return 1 + Math.floor(size / 4096);
}

// Holds what is to go by the stream, in the order in which it was sent. While the
// server is behind, unreliable messages wait here, and a newer flush of the same
// pipe replaces them. A reliable message never overtakes them.
export class PkLineup {
  private waiting: PkOutgoing[] = [];
  private unconfirmed: { spent: number; weight: number }[] = []; // flushes, oldest first
  private spent = 0; // credits
  private repaid = 0;

  // Adds one flush, and returns how many older messages it has replaced.
  add(flush: PkOutgoing[], renewed: Set<PkPort>): number {
    const kept = this.waiting.filter(({ port }) => !renewed.has(port));
    const replaced = this.waiting.length - kept.length;
    this.waiting = kept.concat(flush);
    return replaced;
  }

  repay(consumed: number): void {
    this.repaid = consumed;
    this.unconfirmed = this.unconfirmed.filter(({ spent }) => spent > consumed);
  }

  // Removes what may go now, and returns it as packets. force names what goes even if the window is shut.
  release(force: "nothing" | "reliable" | "all", room: number): { packet: Uint8Array; isReliable: boolean }[] {
    const runs: PkOutgoing[][] = [];
    for (const outgoing of this.waiting.splice(0, this.releasable(force))) {
      const run = runs[runs.length - 1];
      if (run && run[0]?.isReliable === outgoing.isReliable) run.push(outgoing);
      else runs.push([outgoing]);
    }
    const released = runs.flatMap((run) => {
      const isReliable = run[0]?.isReliable ?? true;
      return packets(run.map(({ message }) => message), room).map((packet) => ({ packet, isReliable }));
    });

    let bytes = 0;
    for (const { packet } of released.filter(({ isReliable }) => !isReliable)) {
      this.spent += creditOf(packet.length);
      bytes += packet.length;
    }
    if (bytes > 0) this.unconfirmed.push({ spent: this.spent, weight: creditOf(bytes) });
    return released;
  }

  private releasable(force: "nothing" | "reliable" | "all"): number {
    // A flush weighs the same, however many frames it was cut into.
    const weight = this.unconfirmed.reduce((sum, flush) => sum + flush.weight, 0);
    const isWindowOpen = Math.min(weight, this.spent - this.repaid) < 16;
    const firstHeld = this.waiting.findIndex(({ isReliable }) => !isReliable);
    if (isWindowOpen || force === "all" || firstHeld < 0) return this.waiting.length;

    let reliableEnd = 0;
    let reliableBytes = 0;
    this.waiting.forEach(({ isReliable, message }, i) => {
      if (!isReliable) return;
      reliableEnd = i + 1;
      reliableBytes += message.length;
    });
    return force === "reliable" || reliableBytes > pkSizes.heldReliable ? reliableEnd : firstHeld;
  }
}

// What is known of whether this side's datagrams get through.
export class PkPath {
  isUsable = false;
  isQuiet = true; // Nothing has been sent since the last ping.
  private arrived = 0;
  private sentSinceRise = 0; // These cannot be in the server's last count.
  private thirdSentAt = 0;

  sent(now: number): void {
    this.isQuiet = false;
    this.sentSinceRise++;
    if (this.sentSinceRise === 3) this.thirdSentAt = now;
  }

  // Takes the server's count of datagrams, which should include any that was sent before settled.
  count(arrived: number, settled: number): void {
    if (arrived > this.arrived) {
      this.arrived = arrived;
      this.sentSinceRise = 0;
      this.isUsable = true;
    } else if (this.sentSinceRise >= 3 && this.thirdSentAt <= settled) {
      this.isUsable = false; // One or two may be lost by chance.
    }
  }
}

// The bytes of the stream that the server has not yet proved it has read, and how many a transfer may leave so.
export class PkFlight {
  sent = 0;
  pinged = 0;
  confirmed = 0;
  window: number = pkSizes.leastWindow;
  private leastTrip = Infinity;

  // Takes the round trip of a ping, and the unconfirmed bytes that were ahead of it.
  measure(trip: number, bytesAhead: number, most: number): void {
    // Routes change, so a ping that had no transfer ahead of it may also raise the least round trip.
    if (trip < this.leastTrip || bytesAhead < pkSizes.unpinged) this.leastTrip = trip;
    // Other messages may have to wait for 25 ms and a quarter of a round trip.
    const span = 1.25 * this.leastTrip + 25;
    const rate = bytesAhead / Math.max(trip, 1);
    this.window = Math.max(pkSizes.leastWindow, Math.min(rate * span, most));
  }
}

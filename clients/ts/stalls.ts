// Holds a connection to what the standards say of timers and of a datagram's writer, while nothing gets through.
import { strictEqual } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, webTransport } from "./stalls.pk.js";
import type { PkListener, PkOptions } from "./stalls.pk.js";

async function requireWaiting(options: Record<string, number | undefined>): Promise<void> {
  let listener: PkListener | undefined;
  const silent = { start: (given: PkListener) => void (listener = given), sendFrame: () => undefined, queued: () => 0, close: () => undefined };
  const failure = connect(silent, options as PkOptions).catch((error: Error) => error.message);
  await sleep(20); // Timers run in order, so one that was wrongly given no delay has run by now.
  listener?.ended("the test is over");
  strictEqual(await failure, "the test is over");
}

async function countDatagramsKeptThroughAStall(): Promise<number> {
  let written = 0;
  const writable = new WritableStream({ write: () => void written++ });
  const never = new Promise<never>(() => undefined);
  const datagrams = { readable: new ReadableStream(), createWritable: () => writable };
  const transport = webTransport({ ready: never, closed: never, datagrams, createBidirectionalStream: () => never, close: () => undefined });
  // No write can finish before this task yields.
  for (let i = 0; i < 1000; i++) transport.sendDatagram?.(new Uint8Array(1));
  await sleep(0);
  return written;
}

await requireWaiting({ timeout: undefined });
await requireWaiting({ timeout: Infinity });
strictEqual(await countDatagramsKeptThroughAStall(), 64);

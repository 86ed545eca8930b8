// Holds a connection to what the standards say of timers and of a datagram's writer, while nothing gets through.
import { ok, strictEqual } from "node:assert/strict";
import { setImmediate as yieldToTasks, setTimeout as sleep } from "node:timers/promises";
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

// Sends 400 parts of 16 KB, in simulated time, on a link of rate bytes a millisecond with a round trip of 80 ms.
async function requirePacedTransfer(rate: number): Promise<void> {
  let now = 0;
  performance.now = () => now;
  let listener: PkListener | undefined;
  let handshakeFrames = 2;
  let busyUntil = 0;
  let longestQueue = 0;
  const answers: { at: number; frame: Uint8Array }[] = [];
  const sendFrame = (frame: Uint8Array): void => {
    const [ping, pong] = [3, 4];
    busyUntil = Math.max(busyUntil, now) + frame.length / rate;
    longestQueue = Math.max(longestQueue, busyUntil - now);
    // A client's hello and roster are also those of a server that matches it.
    if (handshakeFrames-- > 0) answers.push({ at: busyUntil + 80, frame });
    else if (frame[0] === ping) answers.push({ at: busyUntil + 80, frame: Uint8Array.of(pong, 0, ...frame.subarray(1)) });
  };
  const transfer = async (): Promise<void> => {
    const c = await connect({ start: (given) => void (listener = given), sendFrame, queued: () => 0, close: () => undefined }, { pingInterval: Infinity, timeout: Infinity });
    await sleep(0); // A connection holds back what arrives until its caller has had a turn.
    for (let i = 0; i < 400; i++) {
      c.send("part", new Uint8Array(16384));
      await c.drain();
    }
    listener?.ended();
  };
  const done = transfer().then(() => true);
  while (!(await Promise.race([done, yieldToTasks(false)]))) {
    const answer = answers.shift();
    if (!answer) continue;
    now = answer.at;
    listener?.frame(answer.frame);
    if (handshakeFrames >= -1) await sleep(0);
  }
  const partTime = 16384 / rate;
  ok(busyUntil < 1.1 * 400 * partTime + 1000, `${busyUntil} ms at a rate of ${rate}`);
  ok(longestQueue < 2 * partTime + 60, `a queue of ${longestQueue} ms at a rate of ${rate}`);
}

await requireWaiting({ timeout: undefined });
await requireWaiting({ timeout: Infinity });
strictEqual(await countDatagramsKeptThroughAStall(), 64);
for (const rate of [50, 500, 5000]) await requirePacedTransfer(rate);

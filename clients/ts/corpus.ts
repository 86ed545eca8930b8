// Runs a corpus against the client that was generated for it.
import { requireEqual } from "./compare.js";
import * as client from "./corpus.pk.js";
import { translators } from "./translators.js";

client.useTranslators(translators);

const exported: Record<string, any> = client;
let tokens: string[] = [];
const next = () => tokens.pop()!;
const many = <T>(one: () => T) => Array.from({ length: Number(next()) }, one);
const fromHex = (hex: string) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
const bytes = () => fromHex(next().slice(1));

// Input takes turns at being each kind of Uint8Array, and lies in the middle of its buffer.
const holders: ((data: number[]) => Uint8Array)[] = [
  (data) => Uint8Array.from(data),
  (data) => Object.assign(new Uint8Array(new SharedArrayBuffer(data.length)), data),
];
let inputs = 0;
const input = () => holders[inputs++ % holders.length]!([255, ...bytes(), 255]).subarray(1, -1);
const is = (token: string) => tokens.at(-1) === token && !!tokens.pop();

// Entries whose keys are no primitives are in no order.
class Pairs extends Array {}

const readers: Record<string, () => unknown> = {
  true: () => true,
  false: () => false,
  nil: () => null,
  int: () => Number(next()),
  big: () => BigInt(next()),
  float: () => new DataView(fromHex(next()).buffer).getFloat64(0),
  text: () => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes()),
  bytes,
  time: () => ({ seconds: BigInt(next()), nanos: Number(next()) }),
  list: () => many(value),
  map: () => new Map(many(() => [value(), value()] as const)),
  pairs: () => Pairs.from(many(() => [value(), value()])),
  struct: () => Object.fromEntries(many(() => [next(), value()])),
  box: () => ({ value: value() }),
  case: () => ({ kind: next(), value: value() }),
};

function value(): any {
  return readers[next()]!();
}

// Returns v with a Set wherever want has pairs.
function unordered(v: any, want: any): unknown {
  if (typeof v !== "object" || v === null || v instanceof Uint8Array || !want) return v;
  if (v instanceof Map) return new Map([...v].map(([key, inner]) => [key, unordered(inner, want.get(key))]));
  if (want instanceof Pairs) return new Set([...v].map(([key, inner]) => [key, unordered(inner, want.find((pair) => JSON.stringify(pair[0]) === JSON.stringify(key))?.[1])]));
  if (Array.isArray(v)) return v.map((inner, i) => unordered(inner, want[i]));
  return Object.fromEntries(Object.entries(v).map(([name, inner]) => [name, unordered(inner, want[name])]));
}

function requireValue(got: unknown) {
  const want = value();
  requireEqual(unordered(got, want), unordered(want, want));
}

function requireRefusal(work: () => unknown) {
  try {
    work();
  } catch (error) {
    if (error instanceof client.PkError && error.path !== "") return;
    throw error;
  }
  throw new Error("it was not refused");
}

function requireOutcome(work: () => unknown) {
  if (is("refused")) requireRefusal(work);
  else if (is("accepted")) work();
  else requireValue(work());
}

function allowStricterRefusal(work: () => void) {
  try {
    work();
  } catch (error) {
    if (!(error instanceof client.PkError) || !error.detail.includes("its base left out")) throw error;
    tokens = [];
  }
}

let name = "";
let version: number | undefined;
let receiver: any;
const lower = () => name[0]!.toLowerCase() + name.slice(1);

let applied = 0; // the packets that the world has announced
const cases: Record<string, () => void> = {
  version() {
    version = Number(next());
  },
  type() {
    name = next();
    receiver = exported[lower() + "Snapshots"](version);
  },
  encode() {
    const sent = value();
    if (is("refused")) requireRefusal(() => exported["encode" + name](sent, version));
    else requireEqual(exported["encode" + name](sent, version), bytes());
  },
  decode() {
    const data = input();
    requireOutcome(() => exported["decode" + name](data, version));
  },
  update() {
    const update = { seq: Number(next()), back: Number(next()), data: input() };
    requireOutcome(() => receiver.receive(update));
  },
  forged: () => allowStricterRefusal(cases.update!),
  forgery: () => allowStricterRefusal(cases.packet!),
  model() {
    const model = { fingerprint: BigInt(next()), id: Number(next()), data: input() };
    if (next() === "refused") requireRefusal(() => receiver.use(model));
    else receiver.use(model);
  },
  world() {
    name = next();
    receiver = exported[lower() + "World"](Number(next()), version);
    applied = 0;
    receiver.onApplied = (tick: number) => {
      requireEqual(tick, receiver.tick);
      applied++;
    };
  },
  packet() {
    const packet = client.decodeReplicaPacketWalker(input()); // All worlds' packets have the same bytes.
    const ack = [Number(next()), BigInt(next()), Number(next())];
    if (is("refused")) {
      requireRefusal(() => receiver.receive(packet));
    } else {
      const events = receiver.receive(packet);
      requireEqual([events.length, receiver.entities.size], [Number(next()), Number(next())]);
      for (const event of events) {
        requireEqual([event.change, event.tick], [next(), Number(next())]);
        requireValue(event.entity);
      }
    }
    requireEqual([receiver.ack().seq, receiver.ack().missed, applied], ack);
  },
};

/** Runs each line of a corpus, and throws if any fails. arrayTypes are the platform's other kinds of Uint8Array. */
export function runCorpus(corpus: string, arrayTypes: { from(data: number[]): Uint8Array }[]): string {
  for (const type of arrayTypes) holders.push((data) => type.from(data));
  const lines = corpus.trimEnd().split("\n");
  const failures = new Map<string, string>(); // the first of each type
  for (const [i, line] of lines.entries()) {
    tokens = line.split(" ").toReversed();
    try {
      cases[next()]!();
      requireEqual(tokens.length, 0);
    } catch (error) {
      if (!failures.has(name)) failures.set(name, `${name}, line ${i + 1}: ${line.slice(0, 300)}\n${String(error).slice(0, 700)}`);
    }
  }
  if (failures.size > 0) throw new Error(`${failures.size} types failed:\n${[...failures.values()].join("\n")}`);
  return `${lines.length} cases`;
}

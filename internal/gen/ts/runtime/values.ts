import { PkInput, PkOutput, beforeZero, compareBytes, fail, fromUtf8, getCode, putCode, toMessage, utf8 } from "./wire.js";

export function refuse(value: unknown, allowed: string): never {
  fail("range", `${typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value)} is not ${allowed}`);
}

export function truth(value: boolean): number {
  return value === true ? 1 : value === false ? 0 : refuse(value, "a boolean");
}

export function integer(value: number, low: number, high: number): number {
  return Number.isInteger(value) && value >= low && value <= high ? value : refuse(value, `an integer from ${low} to ${high}`);
}

export function bigInteger(value: bigint, low: bigint, high: bigint): bigint {
  return typeof value === "bigint" && value >= low && value <= high ? value : refuse(value, `a bigint from ${low} to ${high}`);
}

export function clamped<T extends number | bigint>(value: T, low: T, high: T): T {
  return value < low ? low : value > high ? high : value;
}

export function inRange<T extends number | bigint>(value: T, low: T, high: T): T {
  return value >= low && value <= high ? value : fail("invalid", `${value} is not from ${low} to ${high}`);
}

export function putVarint(w: PkOutput, value: number): void {
  if (Math.abs(value) < 2 ** 51) w.uvarint(value < 0 ? -2 * value - 1 : 2 * value);
  else putCode(w, "varint", 64, BigInt(value));
}

export function getVarint(r: PkInput): number {
  const first = r.data[r.pos] ?? 128;
  if (first >= 128) return Number(BigInt.asIntN(64, getCode(r, "varint", 64)));
  r.take(1);
  return (first >>> 1) ^ -(first & 1);
}

export function indexIn<T>(list: readonly T[], value: unknown): number {
  const i = list.findIndex((allowed) => Object.is(allowed, value));
  return i >= 0 ? i : refuse(value, `one of ${list.join("|")}`);
}

// Returns the listed value that clamp makes of value: the nearest, or the first of two.
export function nearest<T extends number | bigint>(list: readonly T[], value: T): T {
  if (list.some((allowed) => Object.is(allowed, value)) || Number.isNaN(Number(value))) return value;
  const inside = Number(clamped(value, list.reduce((a, b) => (b < a ? b : a)), list.reduce((a, b) => (b > a ? b : a))));
  return list.reduce((a, b) => (Math.abs(Number(b) - inside) < Math.abs(Number(a) - inside) ? b : a));
}

export function listed<T>(list: readonly T[], code: number): T {
  return list[code] ?? fail("invalid", `code ${code} is past the values of oneof`);
}

export function among<T>(list: readonly T[], value: T): T {
  return list.includes(value) ? value : fail("invalid", `${String(value)} is not one of ${list.join("|")}`);
}

export function real(value: number): number {
  return typeof value === "number" ? value : refuse(value, "a number");
}

// Rounds to the float32 that Go would hold.
export function single(value: number): number {
  const rounded = Math.fround(real(value));
  return Number.isFinite(rounded) || !Number.isFinite(value) ? rounded : refuse(value, "within the range of a float32");
}

// Returns the bits of the float16 nearest to the float32 of value, with ties to even.
export function toFloat16(value: number): number {
  const magnitude = Math.abs(Math.fround(value));
  if (Number.isNaN(magnitude)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = Math.max(31 - Math.clz32(magnitude * 2 ** 14), 0);
  const scaled = magnitude * 2 ** (24 - exponent);
  const rounded = Math.round(scaled);
  return sign | (1024 * exponent + rounded - (rounded - scaled === 0.5 ? rounded & 1 : 0));
}

export function fromFloat16(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const magnitude = exponent === 31 ? (fraction ? NaN : Infinity) : exponent ? (fraction + 1024) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return bits & 0x8000 ? -magnitude : magnitude;
}

export interface PkFloatTag {
  width: number; // on the wire
  single?: boolean; // Go holds a float32
  range?: [number, number];
  finite?: boolean;
  clamp?: boolean;
}

function roundTo(width: number, value: number): number {
  return width === 16 ? fromFloat16(toFloat16(value)) : width === 32 ? Math.fround(value) : value;
}

// Returns what is sent for a float that is narrowed, widened or checked.
export function fitFloat(tag: PkFloatTag, given: number): number {
  let value = tag.single ? single(given) : real(given);
  if (tag.range && !(value >= tag.range[0] && value <= tag.range[1]) && !tag.range.some((end) => Number.isFinite(value) && roundTo(tag.width, end) === value)) {
    value = tag.clamp && !Number.isNaN(value) ? clamped(value, ...tag.range) : refuse(value, `from ${tag.range.join(" to ")}`);
  }
  const sent = roundTo(tag.width, value);
  if (Number.isFinite(sent) || (!tag.finite && !Number.isFinite(value))) return sent;
  if (!tag.clamp || Number.isNaN(value)) refuse(value, `finite as a float${tag.width}`);
  return Math.sign(value) * (tag.width === 16 ? 65504 : tag.width === 32 || tag.single ? 2 ** 128 - 2 ** 104 : Number.MAX_VALUE);
}

export function checkFloat(tag: PkFloatTag, sent: number): number {
  const value = tag.single ? Math.fround(sent) : sent;
  const between = (low: number, high: number): boolean => value >= low && value <= high;
  const allowed = !Number.isFinite(value)
    ? !tag.finite && !tag.range && !Number.isFinite(sent)
    : !tag.range || between(...tag.range) || between(roundTo(tag.width, tag.range[0]), roundTo(tag.width, tag.range[1]));
  return allowed ? value : fail("invalid", `${sent} is not allowed here`);
}

// The steps of a quantised float. The order of its operations is part of the format.
export class PkGrid {
  readonly min: number;
  readonly max: number;
  readonly steps: number;
  readonly single: boolean;
  readonly wraps: boolean;
  readonly clamps: boolean;
  readonly scale: number;
  readonly nearZero: number;
  readonly least: number;
  readonly most: number;

  constructor(min: number, max: number, steps: number, isSingle: boolean, edge?: "wrap" | "clamp") {
    this.min = min;
    this.max = max;
    this.steps = steps;
    this.single = isSingle;
    this.wraps = edge === "wrap";
    this.clamps = edge === "clamp";
    this.scale = steps / (max - min);
    this.nearZero = 1e-6 * ((max - min) / steps);
    this.least = isSingle ? Math.fround(min) : min;
    this.most = isSingle ? Math.fround(max) : max;
  }

  code(given: number): number {
    let value = this.single ? Math.fround(real(given)) : real(given);
    if (this.wraps) {
      const turn = this.max - this.min;
      const offset = value >= this.min && value < this.max && Math.abs(value) < turn ? value - this.min : ((value % turn) - this.min) % turn;
      const code = Math.floor((offset < 0 ? offset + turn : offset) * this.scale + 0.5);
      return code < this.steps ? code : Number.isFinite(value) ? 0 : refuse(value, "finite");
    }
    if (!(value >= this.least && value <= this.most)) {
      value = this.clamps && !Number.isNaN(value) ? clamped(value, this.least, this.most) : refuse(given, `from ${this.min} to ${this.max}`);
    }
    return Math.min(Math.max(Math.floor((value - this.min) * this.scale + 0.5), 0), this.steps);
  }

  value(code: number): number {
    if (code >= this.steps) return code === this.steps && !this.wraps ? this.most : fail("invalid", `code ${code} is past the range`);
    if (code === 0) return this.least;
    const value = (this.min * (this.steps - code) + this.max * code) / this.steps;
    return Math.abs(value) <= this.nearZero ? 0 : this.single ? Math.fround(value) : value;
  }
}

// A rotation as the index of its largest component, and the codes of the other three.
export class PkRotation {
  readonly bits: number;
  readonly grid: PkGrid;
  // These hold the last rotation that was coded, or read.
  largest = 0;
  a = 0;
  b = 0;
  c = 0;
  x = 0;
  y = 0;
  z = 0;
  w = 0;

  constructor(bits: number) {
    this.bits = bits;
    this.grid = new PkGrid(-Math.SQRT1_2, Math.SQRT1_2, 2 ** bits - 2, false, "clamp");
  }

  code(x: number, y: number, z: number, w: number): this {
    let norm = Math.sqrt(x * x + y * y + z * z + w * w);
    if (x === 0 && y === 0 && z === 0 && w === 0) w = norm = 1;
    if (!(norm > 0 && norm < Infinity)) refuse([x, y, z, w], "a rotation");
    x /= norm;
    y /= norm;
    z /= norm;
    w /= norm;
    const most = Math.max(Math.abs(x), Math.abs(y), Math.abs(z), Math.abs(w));
    const i = Math.abs(x) === most ? 0 : Math.abs(y) === most ? 1 : Math.abs(z) === most ? 2 : 3;
    const sign = (i === 0 ? x : i === 1 ? y : i === 2 ? z : w) < 0 ? -1 : 1;
    this.largest = i;
    this.a = this.grid.code(sign * (i > 0 ? x : y));
    this.b = this.grid.code(sign * (i > 1 ? y : z));
    this.c = this.grid.code(sign * (i > 2 ? z : w));
    return this;
  }

  isIdentity(): boolean {
    return this.largest === 3 && 2 * this.a === this.grid.steps && this.b === this.a && this.c === this.a;
  }

  put(w: PkOutput): void {
    w.bits(this.largest | (this.a << 2), this.bits + 2);
    w.bits(this.b, this.bits);
    w.bits(this.c, this.bits);
  }

  get(r: PkInput): this {
    const first = r.bits(this.bits + 2);
    const i = first & 3;
    const a = this.grid.value(first >> 2);
    const b = this.grid.value(r.bits(this.bits));
    const c = this.grid.value(r.bits(this.bits));
    const sum = a * a + b * b + c * c;
    const largest = sum <= 1 ? Math.sqrt(1 - sum) : fail("invalid", "the components of the rotation are too large");
    this.x = i === 0 ? largest : a;
    this.y = i === 1 ? largest : i < 1 ? a : b;
    this.z = i === 2 ? largest : i < 2 ? b : c;
    this.w = i === 3 ? largest : c;
    return this;
  }
}

/** A Go time, whole. Its zero is the year 1, which is -62135596800 seconds. */
export interface PkTime {
  seconds: bigint;
  nanos: number;
}

/** Returns the Date of a time, to the millisecond below. */
export function toDate(time: PkTime): Date {
  return new Date(Number(time.seconds) * 1000 + Math.floor(time.nanos / 1e6));
}

/** Returns the time of a Date. */
export function fromDate(date: Date): PkTime {
  const seconds = Math.floor(date.getTime() / 1000);
  return { seconds: BigInt(seconds), nanos: (date.getTime() - 1000 * seconds) * 1e6 };
}

export const yearOne = -62135596800n;

export function putTime(w: PkOutput, time: PkTime): void {
  w.bool(integer(time.nanos, 0, 999999999) > 0);
  putCode(w, "varint", 64, bigInteger(time.seconds, -(2n ** 63n), 2n ** 63n - 1n));
  if (time.nanos > 0) w.uint32(time.nanos);
}

export function getTime(r: PkInput): PkTime {
  const hasNanos = r.bool();
  return { seconds: BigInt.asIntN(64, getCode(r, "varint", 64)), nanos: hasNanos ? inRange(r.uint32(), 0, 999999999) : 0 };
}

export function toUtf8(text: string): Uint8Array {
  return typeof text === "string" ? utf8.encode(text) : refuse(text, "a string");
}

export function asBytes(bytes: Uint8Array): Uint8Array {
  return bytes instanceof Uint8Array ? bytes : refuse(bytes, "a Uint8Array");
}

export function fitLength(length: number, least: number | bigint, most: number | bigint): number {
  return length >= least && length <= most ? length : refuse(length, least === most ? `the length ${most}` : `a length up to ${most}`);
}

// Writes a string after a uvarint length. Short ASCII needs no array of its own.
export function putString(w: PkOutput, text: string, most: number): void {
  if (typeof text === "string" && text.length < 128 && text.length <= most) {
    const at = w.take(1 + text.length);
    let seen = (w.data[at] = text.length);
    for (let i = 0; i < text.length; i++) seen |= w.data[at + 1 + i] = text.charCodeAt(i);
    if (seen < 128) return;
    w.pos = at;
  }
  const bytes = toUtf8(text);
  w.uvarint(fitLength(bytes.length, 0, most));
  w.bytes(bytes);
}

// Writes bytes that hold no zero, and then zeros up to size.
export function putZeroed(w: PkOutput, bytes: Uint8Array, size: number): void {
  if (bytes.includes(0)) fail("range", "a zero byte would end the string");
  w.bytes(bytes);
  w.bytes(new Uint8Array(size - bytes.length));
}

export function getTerminated(r: PkInput, most: number): Uint8Array {
  const bytes = r.bytes(inRange(beforeZero(r), 0, most));
  r.take(1);
  return bytes;
}

export function getPadded(r: PkInput, size: number): string {
  const bytes = r.bytes(size);
  return fromUtf8.decode(bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes);
}

// Returns the length that earlier fields give, or -1 if one is negative.
export function product(...factors: (number | bigint | boolean)[]): number {
  return factors.some((factor) => Number(factor) < 0) ? -1 : factors.reduce<number>((all, factor) => all * Number(factor), 1);
}

export function expected<T>(isRight: boolean, value: T): T {
  return isRight ? value : fail("invalid", "this is not the constant that belongs here");
}

// Refuses an element that took no bits, since nothing would bound the count.
export function advanced(at: { pos: number; free: number }, before: number): void {
  if (8 * at.pos - at.free === before) fail("type", "a translated element took no bits");
}

export function byNumber<K, V>(entries: Iterable<[K, V]>): [K, V][] {
  return [...entries].sort((a, b) => (a[0] < b[0] ? -1 : 1));
}

export function byBytes<K, V>(entries: Iterable<[K, V]>, bytesOf: (key: K) => Uint8Array): [K, V][] {
  const keyed = Array.from(entries, (entry) => ({ entry, bytes: bytesOf(entry[0]) }));
  keyed.sort((a, b) => compareBytes(a.bytes, b.bytes));
  keyed.forEach(({ bytes }, i) => {
    if (i > 0 && compareBytes(bytes, keyed[i - 1]?.bytes ?? []) === 0) fail("range", "two keys have the same encoding");
  });
  return keyed.map(({ entry }) => entry);
}

// Reads the key of an entry, and refuses one whose bytes have been seen. Values will not do
// for telling keys apart, since two strings that are not UTF-8 may decode alike.
export function getKey<K>(r: PkInput, seen: Set<string>, read: (r: PkInput) => K): K {
  const outer = r.log;
  const log = (r.log = []);
  const key = read(r);
  r.log = outer;
  const text = log.join(";");
  if (seen.has(text)) fail("invalid", "the key is repeated");
  seen.add(text);
  return key;
}

export function keyBytes<K>(write: (w: PkOutput, key: K) => void): (key: K) => Uint8Array {
  return (key) => toMessage("[key]", key, write);
}

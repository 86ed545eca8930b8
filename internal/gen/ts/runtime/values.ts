import { PkInput, PkOutput, beforeZero, compareBytes, fail, fromUtf8, getCode, putCode, toMessage, utf8 } from "./wire.js";
import type { PkPiece } from "./wire.js";

// Throws for a value that cannot be encoded.
export function refuse(value: unknown, allowed: string): never {
  const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value);
  fail("range", `${shown} is not ${allowed}`);
}

export function truth(value: boolean): number {
  return typeof value === "boolean" ? Number(value) : refuse(value, "a boolean");
}

export function integer(value: number, low: number, high: number): number {
  return Number.isInteger(value) && value >= low && value <= high ? value : refuse(value, `an integer from ${low} to ${high}`);
}

export function bigInteger(value: bigint, low: bigint, high: bigint): bigint {
  return typeof value === "bigint" && value >= low && value <= high ? value : refuse(value, `a bigint from ${low} to ${high}`);
}

export function clamped<T extends number | bigint>(value: T, low: T, high: T): T {
  if (value < low) return low;
  return value > high ? high : value;
}

// Returns how many steps come closest to distance. A tie goes up.
export function nearestStep(distance: number, step: number): number {
  return Math.floor((distance + Math.floor(step / 2)) / step);
}

export function nearestBigStep(distance: bigint, step: bigint): bigint {
  return floorDivide(distance + step / 2n, step);
}

function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

// Checks a value that has been read. A value to be written is checked by integer or bigInteger.
export function inRange<T extends number | bigint>(value: T, low: T, high: T): T {
  return value >= low && value <= high ? value : fail("invalid", `${value} is not from ${low} to ${high}`);
}

// Writes a varint. Below 2⁵¹ its zigzag code is exact, and needs no bigint.
export function putVarint(w: PkOutput, value: number): void {
  if (Math.abs(value) < 2 ** 51) w.uvarint(value < 0 ? -2 * value - 1 : 2 * value);
  else putCode(w, "varint", 64, BigInt(value));
}

// Reads a varint. A varint of one byte needs no bigint.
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

  // An infinity is equally far from every value, so it is first brought inside the list's range.
  const least = list.reduce((a, b) => (b < a ? b : a));
  const most = list.reduce((a, b) => (b > a ? b : a));
  const inside = Number(clamped(value, least, most));
  const distance = (allowed: T): number => Math.abs(Number(allowed) - inside);
  return list.reduce((a, b) => (distance(b) < distance(a) ? b : a));
}

export function listed<T>(list: readonly T[], code: number): T {
  return list[code] ?? fail("invalid", `code ${code} is past the values of oneof`);
}

export function among<T>(list: readonly T[], value: T): T {
  return list.includes(value) ? value : fail("invalid", `${String(value)} is not one of ${list.join("|")}`);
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
  const seconds = BigInt.asIntN(64, getCode(r, "varint", 64));
  return { seconds, nanos: hasNanos ? inRange(r.uint32(), 0, 999999999) : 0 };
}

// Returns the whole steps from 1970 to a time, rounded towards the past. A step is in nanoseconds.
export function stepsTo(time: PkTime, step: bigint): bigint {
  const seconds = bigInteger(time.seconds, -(2n ** 63n), 2n ** 63n - 1n);
  return floorDivide(seconds * 1000000000n + BigInt(integer(time.nanos, 0, 999999999)), step);
}

export function timeAfter(count: bigint, step: bigint): PkTime {
  const seconds = floorDivide(count * step, 1000000000n);
  return { seconds, nanos: Number(count * step - seconds * 1000000000n) };
}

export function toUtf8(text: string): Uint8Array {
  return typeof text === "string" ? utf8.encode(text) : refuse(text, "a string");
}

export function asBytes(bytes: Uint8Array): Uint8Array {
  // Unlike instanceof, the tag also knows an array from another realm, such as an iframe.
  return bytes?.[Symbol.toStringTag] === "Uint8Array" ? bytes : refuse(bytes, "a Uint8Array");
}

export function fitLength(length: number, least: number | bigint, most: number | bigint): number {
  return length >= least && length <= most ? length : refuse(length, least === most ? `the length ${most}` : `a length up to ${most}`);
}

// Writes a string after its length, which is a uvarint.
export function putString(w: PkOutput, text: string, most: number): void {
  if (typeof text === "string" && text.length < 128 && text.length <= most) {
    // A short string is probably ASCII, which needs no array of its own.
    const at = w.take(1 + text.length);
    w.data[at] = text.length;
    let allBits = 0;
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      w.data[at + 1 + i] = unit;
      allBits |= unit;
    }
    if (allBits < 128) return;
    w.pos = at; // it was not ASCII, so it is written again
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
  const end = bytes.indexOf(0);
  return fromUtf8.decode(end < 0 ? bytes : bytes.subarray(0, end));
}

// Returns the length that earlier fields give, or -1 if any of them is negative.
export function product(...factors: (number | bigint | boolean)[]): number {
  return factors.some((factor) => Number(factor) < 0) ? -1 : factors.reduce<number>((all, factor) => all * Number(factor), 1);
}

// Returns the length that the product of some fields gives with a count's constants. No value has a negative length.
export function scaledCount(ofFields: number, times: number, plus: number): number {
  return ofFields < 0 ? -1 : ofFields * times + plus;
}

export function expected<T>(isRight: boolean, value: T): T {
  return isRight ? value : fail("invalid", "this is not the constant that belongs here");
}

// Refuses an element that took too few bits for the input to bound the count.
export function advanced(at: { pos: number; free: number }, before: number, leastBits: number): void {
  if (8 * at.pos - at.free - before < leastBits) fail("type", "a translated element took too few bits");
}

// Returns a map's entries in the order of their keys.
export function byNumber<K, V>(entries: Iterable<[K, V]>): [K, V][] {
  return [...entries].sort((a, b) => (a[0] < b[0] ? -1 : 1));
}

// Returns a map's entries in the order of their keys' bytes.
export function byBytes<K, V>(entries: Iterable<[K, V]>, bytesOf: (key: K) => Uint8Array): [K, V][] {
  const keyed = Array.from(entries, (entry) => ({ entry, bytes: bytesOf(entry[0]) }));
  keyed.sort((a, b) => compareBytes(a.bytes, b.bytes));
  let previous: Uint8Array | undefined;
  for (const { bytes } of keyed) {
    if (previous && compareBytes(bytes, previous) === 0) fail("range", "two keys have the same encoding");
    previous = bytes;
  }
  return keyed.map(({ entry }) => entry);
}

// Reads the key of an entry, and refuses a key whose bytes have been seen. Values cannot tell
// keys apart, since two strings that are not UTF-8 may decode alike.
export function getKey<K>(r: PkInput, seen: Set<string>, read: (r: PkInput) => K): K {
  const outer = r.log;
  const log: PkPiece[] = [];
  r.log = log;
  const key = read(r);
  r.log = outer;
  const text = log.join(";");
  if (seen.has(text)) fail("invalid", "the key is repeated");
  seen.add(text);
  return key;
}

// Returns a function that gives the bytes of a key's own message.
export function keyBytes<K>(write: (w: PkOutput, key: K) => void): (key: K) => Uint8Array {
  return (key) => toMessage("[key]", key, write);
}

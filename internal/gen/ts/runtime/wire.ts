/** What went wrong. "type" is a mistake in how the client is used. */
export type PkErrorKind = "range" | "truncated" | "invalid" | "limit" | "mismatch" | "closed" | "remote" | "type";

/** Why a handshake found no protocol in common. A side with no lower limit has 0 as its oldest version. */
export interface PkMismatch {
  reason: "clientTooOld" | "clientTooNew" | "layoutDiffers";
  clientOldest: number;
  clientNewest: number;
  serverOldest: number;
  serverNewest: number;
  /** The first pipe that differs, or "". It may be a stranger's text. */
  pipe: string;
}

/** Every failure of this module. */
export class PkError extends Error {
  readonly kind: PkErrorKind;
  /** The cause, without the path. */
  readonly detail: string;
  /** Such as "Snapshot.entities[3].health". */
  path = "";
  /** Connect's code, such as "not_found", if the kind is "remote". */
  code = "";
  /** Set if a handshake failed because of the versions or the pipes. */
  declare mismatch?: PkMismatch;

  constructor(kind: PkErrorKind, detail: string) {
    super(detail);
    this.name = "PkError";
    this.kind = kind;
    this.detail = detail;
  }
}

export function fail(kind: PkErrorKind, detail: string): never {
  throw new PkError(kind, detail);
}

// Adds a step to the path of an error on its way up. A cause that is no PkError comes from
// a missing part of the value or from a translator, and is given the kind.
export function within(cause: unknown, step: string, kind: PkErrorKind = "range"): PkError {
  const error = cause instanceof PkError ? cause : new PkError(kind, String(cause));
  error.path = step + error.path;
  const shownPath = error.path.length > 240 ? "…" + error.path.slice(-240) : error.path;
  error.message = `${shownPath}: ${error.detail}`;
  return error;
}

export const maxDepth = 1000;

export const utf8 = /* @__PURE__ */ new TextEncoder();

export const fromUtf8 = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

// One read of a translator: some bits and their count, some bytes, or an align.
export type PkPiece = [number, number] | Uint8Array | null;

// Returns the bytes as a plain Uint8Array, and copies them only if it must. A subclass will
// not do: the slice of Node's Buffer makes no copy, and its toString decodes UTF-8.
function plainBytes(given: Uint8Array): Uint8Array {
  if (!ArrayBuffer.isView(given)) fail("type", "the input is not a Uint8Array");
  const bytes = given.constructor === Uint8Array ? given : new Uint8Array(given.buffer, given.byteOffset, given.byteLength);

  // A browser's TextDecoder refuses a buffer that is shared or resizable.
  const isOrdinary = bytes.buffer instanceof ArrayBuffer && !(bytes.buffer as { resizable?: boolean }).resizable;
  return isOrdinary ? bytes : bytes.slice();
}

// Takes a message apart. Each method undoes the method of PkOutput that has the same name.
export class PkInput {
  readonly data: Uint8Array;
  readonly view: DataView;
  pos = 0;
  held = 0; // the unread bits of the open flag byte
  free = 0; // how many of them there are
  depth = 0;
  version: number = Infinity; // which stands for the newest
  promised = 0; // the bits that all the counts so far need
  memory: number; // the bytes that the value may still take
  log: PkPiece[] | null = null; // gets each read, while a key or a translated value is read

  constructor(input: Uint8Array) {
    const data = plainBytes(input);
    this.data = data;
    this.view = new DataView(data.buffer, data.byteOffset, data.byteLength);
    this.memory = 2 ** 24 + 1024 * data.length;
  }

  // Passes size bytes, and returns where they start.
  take(size: number): number {
    const at = this.pos;
    if (size > this.data.length - at) fail("truncated", "the input ends early");
    this.pos = at + size;
    this.log?.push(this.data.slice(at, at + size));
    return at;
  }

  // Reads 0 to 30 bits.
  bits(width: number): number {
    let value = this.held;
    let have = this.free;
    if (have >= width) {
      this.held = value >>> width;
    } else {
      const { data } = this;
      let { pos } = this;
      let last = 0;
      for (; have < width; have += 8) {
        last = data[pos] ?? 0;
        pos++;
        value |= last << have;
      }
      if (pos > data.length) fail("truncated", "the input ends early");
      this.pos = pos;
      this.held = last >>> (8 - have + width);
    }
    this.free = have - width;
    value &= (1 << width) - 1;
    this.log?.push([value, width]);
    return value;
  }

  bool(): boolean {
    return this.bits(1) !== 0;
  }

  // Reads 0 to 53 bits.
  wide(width: number): number {
    return width > 30 ? this.bits(30) + this.bits(width - 30) * 2 ** 30 : this.bits(width);
  }

  uint8(): number {
    return this.view.getUint8(this.take(1));
  }

  uint16(littleEndian = true): number {
    return this.view.getUint16(this.take(2), littleEndian);
  }

  uint32(littleEndian = true): number {
    return this.view.getUint32(this.take(4), littleEndian);
  }

  float32(littleEndian = true): number {
    return this.view.getFloat32(this.take(4), littleEndian);
  }

  float64(littleEndian = true): number {
    return this.view.getFloat64(this.take(8), littleEndian);
  }

  // Reads a uvarint, which must be below 2⁵³.
  uvarint(): number {
    let value = this.uint8();
    let group = value;
    for (let scale = 128; group >= 128; scale *= 128) {
      group = this.uint8();
      value += (group - 1) * scale; // the 1 takes away the continuation bit of the group before
      const isTooLong = value > Number.MAX_SAFE_INTEGER || scale > 2 ** 49;
      if (group === 0 || isTooLong) fail("invalid", "a varint is too long, or not in its shortest form");
    }
    return value;
  }

  // Returns a copy of the next size bytes.
  bytes(size: number): Uint8Array {
    const start = this.take(size);
    return this.data.slice(start, this.pos);
  }

  // Reads size bytes of UTF-8. What is not valid becomes U+FFFD.
  text(size: number): string {
    const start = this.take(size);

    // For a few characters of ASCII, a loop is quicker than a call of TextDecoder.
    let text = "";
    for (let i = start; size <= 12 && i < this.pos; i++) {
      const byte = this.data[i] ?? 0;
      if (byte >= 128) break;
      text += String.fromCharCode(byte);
    }
    return text.length === size ? text : fromUtf8.decode(this.data.subarray(start, this.pos));
  }

  align(): void {
    if (this.held !== 0) fail("invalid", "unused flag bits are not zero");
    this.free = 0;
    this.log?.push(null);
  }

  // Checks that the input can hold count elements, and charges for their memory.
  count(count: number, leastBits = 1, weight = 8): number {
    this.promised += count * leastBits;
    const bitsLeft = 8 * (this.data.length - this.pos) + this.free;
    if (count * Math.max(leastBits, 1) > bitsLeft || this.promised > 8 * this.data.length) fail("truncated", "a count needs more input than is left");
    this.charge(count * weight);
    return count;
  }

  charge(bytes: number): void {
    this.memory -= bytes;
    if (this.memory < 0) fail("limit", "the message needs too much memory");
  }
}

// Builds a message. A value must fit what is written; its caller checks that.
export class PkOutput {
  data: Uint8Array = new Uint8Array(256);
  view: DataView = new DataView(this.data.buffer);
  pos = 0;
  flag = 0; // where the open flag byte is
  free = 0; // the bits that are left in that byte
  depth = 0;
  version: number = Infinity; // which stands for the newest

  // Makes room for size bytes, and returns where they start.
  take(size: number): number {
    const at = this.pos;
    this.pos = at + size;
    if (this.pos > this.data.length) {
      const old = this.data;
      this.data = new Uint8Array(2 * this.pos);
      this.data.set(old);
      this.view = new DataView(this.data.buffer);
    }
    return at;
  }

  // Writes 0 to 30 bits.
  bits(value: number, width: number): void {
    let free = this.free;
    if (free > 0) this.data[this.flag] = (this.data[this.flag] ?? 0) | (value << (8 - free));
    if (free < width) {
      const at = this.take(4); // one store of 4 bytes is quicker than a loop over fewer
      const size = (width - free + 7) >> 3;
      this.view.setUint32(at, value >>> free, true);
      this.pos = at + size;
      this.flag = at + size - 1;
      free += 8 * size;
    }
    this.free = free - width;
  }

  bool(value: boolean): void {
    this.bits(value ? 1 : 0, 1);
  }

  // Writes 0 to 53 bits.
  wide(value: number, width: number): void {
    this.bits(value % 2 ** 30, Math.min(width, 30));
    if (width > 30) this.bits(Math.floor(value / 2 ** 30), width - 30);
  }

  uint8(value: number): void {
    const at = this.take(1);
    this.data[at] = value;
  }

  uint16(value: number, littleEndian = true): void {
    const at = this.take(2);
    this.view.setUint16(at, value, littleEndian);
  }

  uint32(value: number, littleEndian = true): void {
    const at = this.take(4);
    this.view.setUint32(at, value, littleEndian);
  }

  // Writes any NaN as 7fc00000.
  float32(value: number, littleEndian = true): void {
    const at = this.take(4);
    if (Number.isNaN(value)) this.view.setUint32(at, 0x7fc00000, littleEndian);
    else this.view.setFloat32(at, value, littleEndian);
  }

  // Writes any NaN as 7ff8000000000000.
  float64(value: number, littleEndian = true): void {
    const at = this.take(8);
    if (Number.isNaN(value)) this.view.setBigUint64(at, 0x7ff8n << 48n, littleEndian);
    else this.view.setFloat64(at, value, littleEndian);
  }

  uvarint(value: number): void {
    for (; value >= 128; value = Math.floor(value / 128)) this.uint8((value % 128) | 128);
    this.uint8(value);
  }

  // Writes value, and no length.
  bytes(value: Uint8Array): void {
    const at = this.take(value.length);
    this.data.set(value, at);
  }

  align(): void {
    this.free = 0;
  }
}

// Counts one more level of nesting.
export function enter(at: { depth: number }): void {
  at.depth++;
  if (at.depth > maxDepth) fail("limit", "values nest too deep");
}

// Closes the flag byte after a value. Arguments are evaluated in order, so the first
// can be the call that closes the flag byte before the value.
export function aligned<T>(_before: void, value: T, r: PkInput): T {
  r.align();
  return value;
}

// A writer that no call is using. With it, encoding allocates only the finished message.
let idleWriter: PkOutput | undefined;

export function toMessage<T>(name: string, value: T, write: (w: PkOutput, value: T) => void): Uint8Array {
  const w = idleWriter ?? new PkOutput();
  idleWriter = undefined; // a translator may encode another message meanwhile
  w.pos = 0;
  w.free = 0;
  w.depth = 0;
  w.version = Infinity;
  try {
    write(w, value);
  } catch (error) {
    throw within(error, name);
  }
  if (w.data.length <= 1 << 20) idleWriter = w;
  return w.data.slice(0, w.pos);
}

// Checks that the whole of the input has been read.
export function finish(r: PkInput): void {
  r.align();
  if (r.pos < r.data.length) fail("invalid", "bytes are left over after the message");
}

export function fromMessage<T>(name: string, bytes: Uint8Array, read: (r: PkInput) => T): T {
  try {
    const r = new PkInput(bytes);
    const value = read(r);
    finish(r);
    return value;
  } catch (error) {
    throw within(error, name, "invalid");
  }
}

export type PkForm = "bits" | "bytes" | "bigEndian" | "uvarint" | "varint" | "half";

// Reads a code of any width. The code of a varint is in two's complement.
export function getCode(r: PkInput, form: PkForm, width: number): bigint {
  let code = 0n;
  if (form === "bits") {
    for (let done = 0; done < width; done += 30) code |= BigInt(r.bits(Math.min(width - done, 30))) << BigInt(done);
  } else if (form === "half") {
    const hasLowByte = r.bool();
    code = BigInt(hasLowByte ? r.uint16(false) : r.uint8() << 8);
  } else if (form === "bytes" || form === "bigEndian") {
    for (let done = 0; done < width; done += 8) code |= BigInt(r.uint8()) << BigInt(form === "bytes" ? done : width - 8 - done);
  } else {
    for (let shift = 0n, group = 128; group >= 128; shift += 7n) {
      group = r.uint8();
      const isPadded = shift > 0 && group === 0;
      const isPast64Bits = shift > 56 && group > 1;
      if (isPadded || isPast64Bits) fail("invalid", "a varint is too long, or not in its shortest form");
      code |= BigInt(group & 127) << shift;
    }
  }
  return form === "varint" ? BigInt.asUintN(64, unzigzag(code)) : code;
}

export function unzigzag(code: bigint): bigint {
  return (code >> 1n) ^ -(code & 1n);
}

// Writes a code of any width.
export function putCode(w: PkOutput, form: PkForm, width: number, value: bigint): void {
  let code = BigInt.asUintN(width, form === "varint" ? (value << 1n) ^ (BigInt.asIntN(64, value) >> 63n) : value);
  if (form === "bits") {
    for (let done = 0; done < width; done += 30) w.bits(Number((code >> BigInt(done)) & 0x3fffffffn), Math.min(width - done, 30));
  } else if (form === "half") {
    const hasLowByte = (code & 255n) > 0;
    w.bool(hasLowByte);
    w.uint8(Number(code >> 8n));
    if (hasLowByte) w.uint8(Number(code));
  } else if (form === "bytes" || form === "bigEndian") {
    for (let done = 0; done < width; done += 8) w.uint8(Number((code >> BigInt(form === "bytes" ? done : width - 8 - done)) & 255n));
  } else {
    for (; code >= 128; code >>= 7n) w.uint8(Number(code & 127n) | 128);
    w.uint8(Number(code));
  }
}

// Returns how many bytes come before the next zero byte.
export function beforeZero(r: PkInput): number {
  const end = r.data.indexOf(0, r.pos);
  return end < 0 ? fail("truncated", "the string has no end") : end - r.pos;
}

// Returns a number below, at or above 0, as a sorts before, with or after b.
export function compareBytes(a: Uint8Array, b: ArrayLike<number>): number {
  const i = a.findIndex((byte, index) => byte !== b[index]);
  const oneStartsTheOther = i < 0 || i >= b.length;
  return oneStartsTheOther ? a.length - b.length : (a[i] ?? 0) - (b[i] ?? 0);
}

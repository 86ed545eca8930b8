import { clamped, refuse } from "./values.js";
import { PkInput, PkOutput, fail } from "./wire.js";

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

  // exponent is one less than the field, since the leading bit of the significand adds the rest.
  const exponent = Math.max(31 - Math.clz32(magnitude * 2 ** 14), 0);
  const exact = magnitude * 2 ** (24 - exponent);
  let significand = Math.round(exact); // which rounds a tie up
  if (significand - exact === 0.5) significand &= ~1;
  return sign | (1024 * exponent + significand);
}

export function fromFloat16(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  if (exponent === 0) return sign * fraction * 2 ** -24;
  return sign * (fraction + 1024) * 2 ** (exponent - 25);
}

// The tag of a float that is narrowed, widened or checked.
export interface PkFloatTag {
  width: number; // on the wire
  single?: boolean; // Go holds a float32
  range?: [number, number];
  finite?: boolean;
  clamp?: boolean;
}

function roundTo(width: number, value: number): number {
  if (width === 16) return fromFloat16(toFloat16(value));
  return width === 32 ? Math.fround(value) : value;
}

// Returns the largest finite float that can be both sent and held by Go.
function largestFloat(tag: PkFloatTag): number {
  if (tag.width === 16) return 65504;
  return tag.width === 32 || tag.single ? 2 ** 128 - 2 ** 104 : Number.MAX_VALUE;
}

// Returns the float that is sent for a value.
export function fitFloat(tag: PkFloatTag, given: number): number {
  let value = tag.single ? single(given) : real(given);
  const canClamp = tag.clamp && !Number.isNaN(value);
  if (tag.range) {
    const [min, max] = tag.range;
    const isInRange = value >= min && value <= max;

    // An end may round to just outside the range, and a value that was decoded must encode again.
    if (!isInRange && !(Number.isFinite(value) && (value === roundTo(tag.width, min) || value === roundTo(tag.width, max)))) {
      value = canClamp ? clamped(value, min, max) : refuse(value, `from ${min} to ${max}`);
    }
  }
  const sent = roundTo(tag.width, value);
  const isAllowedSpecial = !tag.finite && !Number.isFinite(value); // an infinity or a NaN that was given as one
  if (Number.isFinite(sent) || isAllowedSpecial) return sent;
  return canClamp ? Math.sign(value) * largestFloat(tag) : refuse(value, `finite as a float${tag.width}`);
}

function allowsFloat(tag: PkFloatTag, sent: number, value: number): boolean {
  if (!Number.isFinite(value)) {
    const hasOverflowed = Number.isFinite(sent);
    return !tag.finite && !tag.range && !hasOverflowed;
  }
  if (!tag.range) return true;
  const [min, max] = tag.range;
  return (value >= min && value <= max) || (value >= roundTo(tag.width, min) && value <= roundTo(tag.width, max));
}

// Returns the value of a float that has been read.
export function checkFloat(tag: PkFloatTag, sent: number): number {
  const value = tag.single ? Math.fround(sent) : sent;
  return allowsFloat(tag, sent, value) ? value : fail("invalid", `${sent} is not allowed here`);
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
  readonly nearZero: number; // a value that is no larger is an error of rounding, and decodes to 0
  readonly least: number; // min, as Go holds it
  readonly most: number; // max, as Go holds it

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
    if (this.wraps) return this.wrappedCode(value);
    if (!(value >= this.least && value <= this.most)) {
      value = this.clamps && !Number.isNaN(value) ? clamped(value, this.least, this.most) : refuse(given, `from ${this.min} to ${this.max}`);
    }
    return Math.min(Math.max(Math.floor((value - this.min) * this.scale + 0.5), 0), this.steps);
  }

  wrappedCode(value: number): number {
    if (!Number.isFinite(value)) refuse(value, "finite");
    const turn = this.max - this.min;
    const isWithinOneTurn = value >= this.min && value < this.max && Math.abs(value) < turn;
    let offset = isWithinOneTurn ? value - this.min : ((value % turn) - this.min) % turn;
    if (offset < 0) offset += turn;
    const code = Math.floor(offset * this.scale + 0.5);
    return code < this.steps ? code : 0;
  }

  value(code: number): number {
    if (code >= this.steps) {
      const isMax = code === this.steps && !this.wraps;
      return isMax ? this.most : fail("invalid", `code ${code} is past the range`);
    }
    if (code === 0) return this.least;
    const value = (this.min * (this.steps - code) + this.max * code) / this.steps;
    if (Math.abs(value) <= this.nearZero) return 0;
    return this.single ? Math.fround(value) : value;
  }
}

// A rotation as the index of its largest component, and the codes of the other three.
export class PkRotation {
  readonly bits: number;
  readonly grid: PkGrid;
  // These hold the last rotation that was coded or read, so that no call allocates.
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
    if (x === 0 && y === 0 && z === 0 && w === 0) {
      // Go's zero value is sent as the identity.
      w = 1;
      norm = 1;
    }
    if (!(norm > 0 && norm < Infinity)) refuse([x, y, z, w], "a rotation");
    x /= norm;
    y /= norm;
    z /= norm;
    w /= norm;
    const most = Math.max(Math.abs(x), Math.abs(y), Math.abs(z), Math.abs(w));
    let i = 3;
    if (Math.abs(x) === most) i = 0;
    else if (Math.abs(y) === most) i = 1;
    else if (Math.abs(z) === most) i = 2;

    // q and −q are the same rotation, so the largest component is made positive, and is not sent.
    const sign = Math.sign(i < 2 ? (i === 0 ? x : y) : i === 2 ? z : w);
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

    // a, b and c fill the other three places, in order.
    this.x = i === 0 ? largest : a;
    this.y = i === 1 ? largest : i < 1 ? a : b;
    this.z = i === 2 ? largest : i < 2 ? b : c;
    this.w = i === 3 ? largest : c;
    return this;
  }
}

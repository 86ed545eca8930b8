import { PkGrid, PkRotation, fitFloat, fromFloat16, real, single, toFloat16 } from "./floats.js";
import { asBytes, bigInteger, getTerminated, inRange, integer, putZeroed, toUtf8, truth } from "./values.js";
import { PkInput, PkOutput, fromUtf8, getCode, putCode } from "./wire.js";

interface PkQuaternionLike {
  x: number;
  y: number;
  z: number;
  w: number;
}

// Rounds each component to a float32.
function quaternionOf({ x, y, z, w }: PkQuaternionLike): PkQuaternionLike {
  return { x: Math.fround(x), y: Math.fround(y), z: Math.fround(z), w: Math.fround(w) };
}

function halfOf(value: number): number {
  return toFloat16(fitFloat({ width: 16, single: true }, value));
}

function gridOf(min: number, max: number, bits: number): PkGrid {
  const codes = 2 ** integer(bits, 2, 32);
  const isSymmetric = min === -max; // one code is then left unused, so that 0 has a code
  return new PkGrid(min, max, isSymmetric ? codes - 2 : codes - 1, true);
}

// Returns the bits that a number from 0 to span needs.
function widthOf(span: bigint): number {
  return span > 0n ? span.toString(2).length : 0;
}

/** Has the methods of Go's Writer, for translators. An integer that has 64 bits in Go is a bigint. */
export class PkWriter {
  private readonly w: PkOutput;

  constructor(w: PkOutput) {
    this.w = w;
  }

  /** The version that is being written. It is Infinity where none was agreed or given, which stands for the newest. */
  get version(): number {
    return this.w.version;
  }

  writeBool(value: boolean): void {
    this.w.bits(truth(value), 1);
  }

  writeBits(value: bigint, count: number): void {
    putCode(this.w, "bits", integer(count, 0, 64), bigInteger(value, 0n, 2n ** BigInt(count) - 1n));
  }

  writeUint8(value: number): void {
    this.w.uint8(integer(value, 0, 255));
  }

  writeInt8(value: number): void {
    this.w.uint8(integer(value, -128, 127));
  }

  writeUint16(value: number): void {
    this.w.uint16(integer(value, 0, 65535));
  }

  writeInt16(value: number): void {
    this.w.uint16(integer(value, -32768, 32767));
  }

  writeUint32(value: number): void {
    this.w.uint32(integer(value, 0, 4294967295));
  }

  writeInt32(value: number): void {
    this.w.uint32(integer(value, -2147483648, 2147483647));
  }

  writeUint64(value: bigint): void {
    putCode(this.w, "bytes", 64, bigInteger(value, 0n, 2n ** 64n - 1n));
  }

  writeInt64(value: bigint): void {
    putCode(this.w, "bytes", 64, bigInteger(value, -(2n ** 63n), 2n ** 63n - 1n));
  }

  writeFloat32(value: number): void {
    this.w.float32(single(value));
  }

  writeFloat64(value: number): void {
    this.w.float64(real(value));
  }

  writeUint16BE(value: number): void {
    this.w.uint16(integer(value, 0, 65535), false);
  }

  writeInt16BE(value: number): void {
    this.w.uint16(integer(value, -32768, 32767), false);
  }

  writeUint32BE(value: number): void {
    this.w.uint32(integer(value, 0, 4294967295), false);
  }

  writeInt32BE(value: number): void {
    this.w.uint32(integer(value, -2147483648, 2147483647), false);
  }

  writeUint64BE(value: bigint): void {
    putCode(this.w, "bigEndian", 64, bigInteger(value, 0n, 2n ** 64n - 1n));
  }

  writeInt64BE(value: bigint): void {
    putCode(this.w, "bigEndian", 64, bigInteger(value, -(2n ** 63n), 2n ** 63n - 1n));
  }

  writeFloat32BE(value: number): void {
    this.w.float32(single(value), false);
  }

  writeFloat64BE(value: number): void {
    this.w.float64(real(value), false);
  }

  writeVariableUint64(value: bigint): void {
    putCode(this.w, "uvarint", 64, bigInteger(value, 0n, 2n ** 64n - 1n));
  }

  writeVariableInt64(value: bigint): void {
    putCode(this.w, "varint", 64, bigInteger(value, -(2n ** 63n), 2n ** 63n - 1n));
  }

  writeFloat16(value: number): void {
    this.w.uint16(halfOf(value));
  }

  writeVariableFloat16(value: number): void {
    putCode(this.w, "half", 16, BigInt(halfOf(value)));
  }

  writeNormalizedFloat8(value: number): void {
    this.writeRangedFloat(value, 0, 1, 8);
  }

  writeRangeLimitedFloat8(value: number, min: number, max: number): void {
    this.writeRangedFloat(value, min, max, 8);
  }

  writeRangedFloat(value: number, min: number, max: number, bits: number): void {
    this.w.wide(gridOf(min, max, bits).code(value), bits);
  }

  writeRangedInt(value: bigint, min: bigint, max: bigint): void {
    this.writeBits(bigInteger(value, min, max) - min, widthOf(max - min));
  }

  writeRotationQuaternion32(value: PkQuaternionLike): void {
    new PkRotation(10).code(single(value.x), single(value.y), single(value.z), single(value.w)).put(this.w);
  }

  writeRotationQuaternion64(value: PkQuaternionLike): void {
    new PkRotation(20).code(single(value.x), single(value.y), single(value.z), single(value.w)).put(this.w);
  }

  writeString(value: string): void {
    this.writeBytes(toUtf8(value));
  }

  writeString8(value: string): void {
    this.writeUint8(toUtf8(value).length);
    this.w.bytes(toUtf8(value));
  }

  writeString16(value: string): void {
    this.writeUint16(toUtf8(value).length);
    this.w.bytes(toUtf8(value));
  }

  writeCString(value: string): void {
    putZeroed(this.w, toUtf8(value), toUtf8(value).length + 1);
  }

  writeBytes(value: Uint8Array): void {
    this.w.uvarint(asBytes(value).length);
    this.w.bytes(value);
  }

  writeCount(value: number): void {
    this.w.uvarint(integer(value, 0, Number.MAX_SAFE_INTEGER));
  }

  writeRawBytes(value: Uint8Array): void {
    this.w.bytes(asBytes(value));
  }

  align(): void {
    this.w.align();
  }
}

/** Has the methods of Go's Reader. Each throws as soon as the input is bad. */
export class PkReader {
  private readonly r: PkInput;

  constructor(r: PkInput) {
    this.r = r;
  }

  /** The version that is being read. It is Infinity where none was agreed or given, which stands for the newest. */
  get version(): number {
    return this.r.version;
  }

  readBool(): boolean {
    return this.r.bool();
  }

  readBits(count: number): bigint {
    return getCode(this.r, "bits", integer(count, 0, 64));
  }

  readUint8(): number {
    return this.r.uint8();
  }

  readInt8(): number {
    return (this.r.uint8() << 24) >> 24;
  }

  readUint16(): number {
    return this.r.uint16();
  }

  readInt16(): number {
    return (this.r.uint16() << 16) >> 16;
  }

  readUint32(): number {
    return this.r.uint32();
  }

  readInt32(): number {
    return this.r.uint32() | 0;
  }

  readUint64(): bigint {
    return getCode(this.r, "bytes", 64);
  }

  readInt64(): bigint {
    return BigInt.asIntN(64, getCode(this.r, "bytes", 64));
  }

  readFloat32(): number {
    return this.r.float32();
  }

  readFloat64(): number {
    return this.r.float64();
  }

  readUint16BE(): number {
    return this.r.uint16(false);
  }

  readInt16BE(): number {
    return (this.r.uint16(false) << 16) >> 16;
  }

  readUint32BE(): number {
    return this.r.uint32(false);
  }

  readInt32BE(): number {
    return this.r.uint32(false) | 0;
  }

  readUint64BE(): bigint {
    return getCode(this.r, "bigEndian", 64);
  }

  readInt64BE(): bigint {
    return BigInt.asIntN(64, getCode(this.r, "bigEndian", 64));
  }

  readFloat32BE(): number {
    return this.r.float32(false);
  }

  readFloat64BE(): number {
    return this.r.float64(false);
  }

  readVariableUint64(): bigint {
    return getCode(this.r, "uvarint", 64);
  }

  readVariableInt64(): bigint {
    return BigInt.asIntN(64, getCode(this.r, "varint", 64));
  }

  readFloat16(): number {
    return fromFloat16(this.r.uint16());
  }

  readVariableFloat16(): number {
    return fromFloat16(Number(getCode(this.r, "half", 16)));
  }

  readNormalizedFloat8(): number {
    return this.readRangedFloat(0, 1, 8);
  }

  readRangeLimitedFloat8(min: number, max: number): number {
    return this.readRangedFloat(min, max, 8);
  }

  readRangedFloat(min: number, max: number, bits: number): number {
    return gridOf(min, max, bits).value(this.r.wide(bits));
  }

  readRangedInt(min: bigint, max: bigint): bigint {
    return inRange(this.readBits(widthOf(max - min)) + min, min, max);
  }

  readRotationQuaternion32(): PkQuaternionLike {
    return quaternionOf(new PkRotation(10).get(this.r));
  }

  readRotationQuaternion64(): PkQuaternionLike {
    return quaternionOf(new PkRotation(20).get(this.r));
  }

  readString(): string {
    return this.r.text(this.r.uvarint());
  }

  readString8(): string {
    return this.r.text(this.r.uint8());
  }

  readString16(): string {
    return this.r.text(this.r.uint16());
  }

  readCString(): string {
    return fromUtf8.decode(getTerminated(this.r, Infinity));
  }

  readBytes(): Uint8Array {
    return this.r.bytes(this.r.uvarint());
  }

  readCount(): number {
    return this.r.count(this.r.uvarint());
  }

  readRawBytes(count: number): Uint8Array {
    return this.r.bytes(inRange(count, 0, Infinity));
  }

  align(): void {
    this.r.align();
  }
}

import { PkInput, PkOutput, enter, fail, getCode, putCode } from "./wire.js";
import type { PkForm, PkPiece } from "./wire.js";

// How values of one kind are read, patched and written. A table names only the
// kinds that it has, so a bundler drops the rest.
export interface PkKind {
  get(c: PkCodes, r: PkInput, shape: PkShape): PkNode;
  patch(c: PkCodes, r: PkInput, shape: PkShape, old: PkNode): PkNode;
  put(c: PkCodes, w: PkOutput, shape: PkShape, value: PkNode): void;
}

// A type, as deltas see it. Its places refer to other shapes of the same table by index.
export interface PkShape {
  kind: PkKind;
  form?: PkForm; // of its code, or of its length
  width?: number;
  difference?: number; // the width in which codes are subtracted; absent if they are sent anew
  usual?: bigint; // the code of its default
  usualText?: number[];
  list?: bigint[]; // the values of oneof, or the codes of a union
  step?: bigint; // what a code is multiplied by
  bias?: bigint; // what is then added to give the value
  signed?: boolean; // the code is in two's complement
  constant?: boolean;
  extent?: "prefixed" | "terminated" | "counted" | "fixed" | "rest"; // how its length is known
  most?: number; // the greatest length
  padded?: boolean; // zeros fill the text out to most
  whole?: boolean; // the text is never patched, only sent anew
  places?: PkPlace[];
  key?: number[]; // the indexes of the fields that lead to a struct's key
  unique?: boolean; // the elements have keys
  read?: (r: PkInput) => unknown; // runs a translator
}

// A field, element, key, target or case.
export interface PkPlace {
  shape: number;
  presence?: "flag" | "optional" | "unusual"; // what its header bit means, if it has one
  align?: boolean;
  test?: "oneOf" | "noneOf" | "anyBit";
  subject?: number; // the index of the field that test looks at
  values?: bigint[];
  count?: number[]; // the indexes of the fields whose product is the length
  times?: number; // what that product is multiplied by
  plus?: number; // what is then added
  due?: typeof isDue; // is set if it has a test or a count
}

// The work on one update.
export interface PkCodes {
  shapes: PkShape[]; // of which the first holds the root
  inDelta: boolean; // if so, the keys within a slice must be unique
  counted?: number; // the length of the counted value that comes next
}

// A value as it was sent. It never changes, so states share what a patch leaves alone.
// A union has the code of its case, and a map has each key followed by its value.
export interface PkNode {
  code: bigint;
  text: Uint8Array;
  pieces: PkPiece[];
  items: PkSlot[];
}

// A slot is null if nothing was sent for it.
export type PkSlot = PkNode | null;

export function node(parts: Partial<PkNode>): PkNode {
  return { code: parts.code ?? 0n, text: parts.text ?? noText, pieces: parts.pieces ?? nothing, items: parts.items ?? nothing };
}

const noText = /* @__PURE__ */ new Uint8Array(0);

const nothing: never[] = [];

// Returns value, and refuses the delta if there is none.
export function present<T>(value: T | null | undefined): T {
  return value ?? fail("invalid", "the delta is not for this base");
}

// Returns a text that two slots share only if they are equal.
export function identity(slot: PkSlot): string {
  return slot ? `(${slot.code} ${slot.text.join()} ${slot.pieces.join(";")} ${slot.items.map(identity).join()})` : "";
}

// Reads a count, which is sent as the Elias gamma code of the count plus 1.
export function getCount(r: Pick<PkInput, "bool">, most: number): number {
  let size = 0;
  while (!r.bool()) {
    size++;
    if (size > 32) fail("invalid", "a count is too long");
  }
  let count = 2 ** size - 1;
  for (let i = 0; i < size; i++) if (r.bool()) count += 2 ** i;
  return count <= most ? count : fail("invalid", "a count is more than is possible here");
}

export function shapeOf(c: PkCodes, place: PkPlace | undefined): PkShape {
  return present(c.shapes[present(place).shape]);
}

export function placeOf(shape: PkShape | undefined, index = 0): PkPlace {
  return present(shape?.places?.[index]);
}

// Returns the value of an earlier field of a struct, modulo 2⁶⁴.
function subjectOf(c: PkCodes, holder: PkShape, items: PkSlot[], index: number): bigint {
  const shape = shapeOf(c, placeOf(holder, index));
  const code = items[index]?.code ?? shape.usual;
  if (code === undefined) return 0n;
  if (shape.list) return present(shape.list[Number(code)]);
  const steps = shape.signed ? BigInt.asIntN(shape.width ?? 0, code) : code;
  return BigInt.asUintN(64, steps * (shape.step ?? 1n) + (shape.bias ?? 0n));
}

// Says whether a field of a struct is sent. If earlier fields give its length, it also sets c.counted.
export function isDue(c: PkCodes, holder: PkShape, items: PkSlot[], place: PkPlace): boolean {
  if (place.count) {
    const scaled = place.count.reduce((all, index) => all * Number(subjectOf(c, holder, items, index)), place.times ?? 1);
    const length = scaled + (place.plus ?? 0);
    c.counted = length < 0 ? Number.MAX_SAFE_INTEGER : length; // which no input holds
  }
  if (!place.test) return true;
  const value = subjectOf(c, holder, items, place.subject ?? 0);
  const values = place.values ?? [];
  if (place.test === "anyBit") return values.some((mask) => mask & value);
  return place.test === "oneOf" ? values.includes(value) : !values.includes(value);
}

// Reads a place. Unless its header bit is given, it is read as a struct of its own.
export function getPlace(c: PkCodes, r: PkInput, place: PkPlace, headerBit?: boolean): PkSlot {
  const marked = headerBit ?? (!place.presence || r.bool());
  const shape = shapeOf(c, place);
  if (place.presence === "optional" && !marked) return null;
  if (place.presence === "flag" || !marked) {
    // Nothing follows the bit. The value is the default, or a flag's other value.
    return node({ code: (shape.usual ?? 0n) ^ BigInt(marked), text: shape.usualText ? Uint8Array.from(shape.usualText) : noText });
  }
  if (place.align) r.align();
  const value = shape.kind.get(c, r, shape);
  if (place.align) r.align();
  return value;
}

export function patchPlace(c: PkCodes, r: PkInput, place: PkPlace, base: PkSlot | undefined): PkSlot {
  const isSentWhole = place.presence === "optional" && !r.bool();
  if (isSentWhole) return getPlace(c, r, place);
  const shape = shapeOf(c, place);
  if (shape.constant) fail("invalid", "a constant cannot change");
  return shape.kind.patch(c, r, shape, base ?? fail("invalid", "the delta edits a value that its base left out"));
}

// Does work one level deeper.
export function nested<T>(r: PkInput, work: () => T): T {
  enter(r);
  const result = work();
  r.depth--;
  return result;
}

// Returns the header bit of a place.
export function isMarked(c: PkCodes, place: PkPlace, slot: PkSlot | undefined): boolean {
  if (!slot || place.presence === "optional") return !!slot;
  const { usual, usualText } = shapeOf(c, place);
  return usualText ? slot.text.join() !== usualText.join() : slot.code !== usual;
}

// Writes a place as a struct of its own, or without its header bit.
export function putPlace(c: PkCodes, w: PkOutput, place: PkPlace, slot: PkSlot | undefined, hasHeader = true): void {
  if (place.presence) {
    const marked = isMarked(c, place, slot);
    if (hasHeader) w.bool(marked);
    if (!marked || place.presence === "flag") return;
  }
  const shape = shapeOf(c, place);
  if (place.align) w.align();
  shape.kind.put(c, w, shape, present(slot));
  if (place.align) w.align();
}

export function getLength(c: PkCodes, r: PkInput, { form, width = 0, extent, most = 0 }: PkShape): number {
  if (form) return Number(getCode(r, form, width));
  if (extent === "rest") return r.data.length - r.pos;
  return extent === "counted" ? (c.counted ?? 0) : most;
}

export function putLength(c: PkCodes, w: PkOutput, { form, width = 0, extent, most }: PkShape, length: number): void {
  if (form) putCode(w, form, width, BigInt(length));
  else if (extent !== "rest" && length !== (extent === "counted" ? c.counted : most)) fail("invalid", "the value has the wrong length");
}

// Returns the key that a value leads to, through pointers and unions.
export function keyOf(c: PkCodes, place: PkPlace | undefined, slot: PkSlot | undefined): PkSlot {
  const { key, places, list } = shapeOf(c, place);
  if (key) return key.reduce((inner, index) => inner?.items[index], slot) ?? null;
  if (!slot?.items.length) return null; // it is nil
  const inner = places?.[list?.indexOf(slot.code) ?? 0];
  return keyOf(c, inner, slot.items[0]);
}

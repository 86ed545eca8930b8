import { PkInput, PkOutput, beforeZero, compareBytes, enter, fail, getCode, putCode, unzigzag } from "./wire.js";
import type { PkForm, PkPiece } from "./wire.js";

// A type, as deltas see it. Its places refer to other shapes of the same table by index.
export interface PkShape {
  kind: "code" | "text" | "translated" | "struct" | "array" | "slice" | "map" | "pointer" | "union";
  form?: PkForm;
  width?: number;
  difference?: number; // the width in which codes are subtracted, unless they are sent anew
  usual?: bigint;
  usualText?: number[];
  list?: bigint[]; // the values of oneof, or the codes of a union
  bias?: bigint;
  signed?: boolean;
  widened?: boolean;
  constant?: boolean;
  extent?: "prefixed" | "terminated" | "counted" | "fixed";
  most?: number;
  padded?: boolean;
  whole?: boolean;
  places?: PkPlace[];
  key?: number[];
  unique?: boolean;
  read?: (r: PkInput) => unknown;
}

export interface PkPlace {
  shape: number;
  presence?: "flag" | "optional" | "unusual";
  align?: boolean;
  test?: "oneOf" | "noneOf" | "anyBit";
  subject?: number;
  values?: bigint[];
  count?: number[];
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

function node(parts: Partial<PkNode>): PkNode {
  return { code: parts.code ?? 0n, text: parts.text ?? noText, pieces: parts.pieces ?? nothing, items: parts.items ?? nothing };
}

const noText = /* @__PURE__ */ new Uint8Array(0);

const nothing: never[] = [];

function present<T>(value: T | null | undefined): T {
  return value ?? fail("invalid", "the delta is not for this base");
}

// Returns text that is the same exactly for slots that are.
export function identity(slot: PkSlot): string {
  return slot ? `(${slot.code} ${slot.text.join()} ${slot.pieces.join(";")} ${slot.items.map(identity).join()})` : "";
}

// Reads the Elias gamma code of a count plus 1.
export function getCount(r: Pick<PkInput, "bool">, most: number): number {
  let size = 0;
  while (!r.bool()) if (++size > 32) fail("invalid", "a count is too long");
  let count = 2 ** size - 1;
  for (let i = 0; i < size; i++) if (r.bool()) count += 2 ** i;
  return count <= most ? count : fail("invalid", "a count is more than is possible here");
}

// Reads, patches and writes the values of one table of shapes.
export class PkCodes {
  readonly shapes: PkShape[];
  readonly root: PkPlace;
  inDelta = false; // keys must be unique
  counted = 0; // the length of the counted value that comes next

  constructor(shapes: PkShape[]) {
    this.shapes = shapes;
    this.root = present(shapes[0]?.places?.[0]);
  }

  shape(place: PkPlace | undefined): PkShape {
    return present(this.shapes[present(place).shape]);
  }

  // Returns an earlier field of a struct as it decodes, modulo 2⁶⁴.
  subject(places: PkPlace[], items: PkSlot[], index: number): bigint {
    const shape = this.shape(places[index]);
    const code = items[index]?.code ?? shape.usual;
    if (code === undefined) return 0n;
    const value = shape.list ? present(shape.list[Number(code)]) : shape.signed ? BigInt.asIntN(shape.width ?? 0, code) : code + (shape.bias ?? 0n);
    return BigInt.asUintN(64, value);
  }

  // Says whether a field of a struct is sent, and notes its count.
  due(places: PkPlace[], items: PkSlot[], place: PkPlace): boolean {
    if (place.count) this.counted = place.count.reduce((all, index) => all * Number(this.subject(places, items, index)), 1);
    if (!place.test) return true;
    const value = this.subject(places, items, place.subject ?? 0);
    const values = place.values ?? [];
    return place.test === "anyBit" ? values.some((mask) => mask & value) : values.includes(value) === (place.test === "oneOf");
  }

  // Reads a place as a struct of its own, or else after the given header bit.
  get(r: PkInput, place: PkPlace, marked = !place.presence || r.bool()): PkSlot {
    const shape = this.shape(place);
    if (place.presence === "flag") return node({ code: (shape.usual ?? 0n) ^ BigInt(marked) });
    if (!marked) return place.presence === "optional" ? null : node({ code: shape.usual ?? 0n, text: Uint8Array.from(shape.usualText ?? []) });
    if (place.align) r.align();
    const value = this.getValue(r, shape);
    if (place.align) r.align();
    return value;
  }

  getLength(r: PkInput, shape: PkShape): number {
    if (shape.extent === "prefixed") return Number(getCode(r, shape.form ?? "uvarint", shape.width ?? 0));
    return shape.extent === "terminated" ? beforeZero(r) + 1 : shape.extent === "counted" ? this.counted : (shape.most ?? 0);
  }

  getValue(r: PkInput, shape: PkShape): PkNode {
    const { kind, places = [] } = shape;
    const items: PkSlot[] = [];
    let code = 0n;
    if (kind === "text") {
      const text = r.bytes(this.getLength(r, shape));
      const end = shape.padded || shape.extent === "terminated" ? text.indexOf(0) : -1;
      return node({ text: end < 0 ? text : text.subarray(0, end) });
    } else if (kind === "translated") {
      const pieces = (r.log = []);
      shape.read?.(r);
      r.log = null;
      return node({ pieces });
    } else if (kind === "struct") {
      const marks = places.map((place) => (place.test ? undefined : !place.presence || r.bool()));
      places.forEach((place, i) => items.push(this.due(places, items, place) ? this.get(r, place, marks[i]) : null));
    } else if (kind === "array") {
      while (items.length < (shape.most ?? 0)) items.push(this.get(r, present(places[0])));
    } else if (kind === "slice" || kind === "map") {
      this.getMore(r, places, items, this.getLength(r, shape));
      this.checkKeys(shape, items);
    } else {
      if (kind !== "pointer") code = getCode(r, shape.form ?? "bits", shape.width ?? 0);
      const place = places[shape.list?.indexOf(code) ?? 0];
      if (place) this.getNested(r, place, items);
    }
    return node({ code, items });
  }

  getNested(r: PkInput, place: PkPlace, items: PkSlot[]): void {
    enter(r);
    items.push(this.get(r, place));
    r.depth--;
  }

  // Reads count elements, or entries.
  getMore(r: PkInput, places: PkPlace[], items: PkSlot[], count: number): void {
    for (let left = r.count(count, 0, 64); left > 0; left--) for (const place of places) this.getNested(r, place, items);
  }

  // Returns the key that a value leads to, through pointers and unions.
  keyOf(place: PkPlace | undefined, slot: PkSlot | undefined): PkSlot | undefined {
    const { key, places, list } = this.shape(place);
    if (!slot || key) return key?.reduce<PkSlot | undefined>((inner, index) => inner?.items[index], slot);
    return slot.items.length > 0 ? this.keyOf(places?.[list?.indexOf(slot.code) ?? 0], slot.items[0]) : undefined;
  }

  checkKeys(shape: PkShape, items: PkSlot[]): void {
    if (!shape.unique || !this.inDelta) return;
    const keys = items.flatMap((item) => (item ? [identity(this.keyOf(shape.places?.[0], item) ?? null)] : []));
    if (new Set(keys).size < keys.length) fail("invalid", "two elements have the same key");
  }

  patch(r: PkInput, place: PkPlace, base: PkSlot | undefined): PkSlot {
    if (place.presence === "optional" && !r.bool()) return this.get(r, place);
    const shape = this.shape(place);
    const { kind, places = [] } = shape;
    const old = base ?? fail("invalid", "the delta edits a value that its base left out");
    if (shape.constant) fail("invalid", "a constant cannot change");
    if (kind === "code") return node({ code: shape.difference ? patchCode(r, shape, old.code) : getCode(r, "bits", shape.width ?? 0) });
    if (kind === "translated" || shape.whole || (kind === "union" && !r.bool())) return this.getValue(r, shape);
    if (kind === "text") return node({ text: patchText(r, shape.most ?? 0, old.text) });
    let items: PkSlot[] = [];
    if (kind === "struct") {
      places.forEach((field, i) => {
        const wasDue = this.due(places, old.items, field);
        items.push(!this.due(places, items, field) ? null : !wasDue ? this.get(r, field) : r.bool() ? this.patch(r, field, old.items[i]) : (old.items[i] ?? null));
      });
      return node({ items });
    }
    if (kind !== "array") enter(r);
    if (kind === "map") items = this.patchMap(r, shape, old.items);
    else if (kind === "pointer" || kind === "union") items = [this.patch(r, present(places[shape.list?.indexOf(old.code) ?? 0]), old.items[0])];
    else items = this.patchList(r, shape, old.items, kind === "slice" && r.bool());
    if (kind !== "array") r.depth--;
    return node({ code: old.code, items });
  }

  patchList(r: PkInput, shape: PkShape, old: PkSlot[], reshaped: boolean): PkSlot[] {
    const length = reshaped ? getCount(r, shape.most ?? 0) : old.length;
    const place = present(shape.places?.[0]);
    const items: PkSlot[] = [];
    const used = new Uint8Array(old.length);
    let cursor = 0;
    const next = (): PkSlot => {
      if (used[cursor] !== 0) fail("invalid", "the base has no such element, or it is used twice");
      used[cursor] = 1;
      return old[cursor++] ?? null;
    };
    while (items.length < length) {
      for (let run = getCount(r, length - items.length); run > 0; run--) items.push(next());
      if (items.length === length) break;
      if (!reshaped || !r.bool()) {
        items.push(this.patch(r, place, next()));
      } else if (r.bool()) {
        cursor += Number(unzigzag(BigInt(getCount(r, 2 * old.length) + 1)));
        present(used[cursor]);
      } else {
        r.depth--;
        this.getMore(r, [place], items, getCount(r, length - items.length - 1) + 1);
        r.depth++;
      }
    }
    this.checkKeys(shape, items);
    return items;
  }

  patchMap(r: PkInput, shape: PkShape, old: PkSlot[]): PkSlot[] {
    const { places = [] } = shape;
    const unnamed = new Map<string, PkSlot[]>();
    for (let i = 0; i < old.length; i += 2) unnamed.set(identity(old[i] ?? null), old.slice(i, i + 2));
    const items: PkSlot[] = [];
    for (const changed of [false, true]) {
      while (r.bool()) {
        const key = this.get(r, present(places[0]));
        const entry = present(unnamed.get(identity(key)));
        unnamed.delete(identity(key));
        if (changed) items.push(key, this.patch(r, present(places[1]), entry[1]));
      }
    }
    for (const entry of unnamed.values()) items.push(...entry);
    r.depth--;
    this.getMore(r, places, items, getCount(r, (shape.most ?? 0) - items.length / 2));
    r.depth++;
    return items;
  }

  marked(place: PkPlace, slot: PkSlot | undefined): boolean {
    const { usual, usualText } = this.shape(place);
    return !!slot && (place.presence === "optional" || (usualText ? compareBytes(slot.text, usualText) !== 0 : slot.code !== usual));
  }

  // Writes a place as a struct of its own, or without its header bit.
  put(w: PkOutput, place: PkPlace, slot: PkSlot | undefined, hasHeader = true): void {
    if (place.presence) {
      const marked = this.marked(place, slot);
      if (hasHeader) w.bool(marked);
      if (!marked || place.presence === "flag") return;
    }
    if (place.align) w.align();
    this.putValue(w, this.shape(place), present(slot));
    if (place.align) w.align();
  }

  putValue(w: PkOutput, shape: PkShape, { code, text, pieces, items }: PkNode): void {
    const { kind, extent, form = "bits", width = 0, most = 0, places = [] } = shape;
    const length = kind === "text" ? text.length : items.length / places.length;
    const zeros = shape.padded ? most - length : extent === "terminated" ? 1 : 0;
    const miscounted = (extent === "counted" && length !== this.counted) || (extent === "fixed" && length + zeros !== most);
    if (miscounted || ((shape.padded || zeros) && text.includes(0))) fail("invalid", "the value could not have been sent");
    if (shape.form) putCode(w, form, width, extent ? BigInt(length) : code);
    if (kind === "text") {
      w.bytes(text);
      w.bytes(new Uint8Array(zeros));
    } else if (kind === "struct") {
      places.forEach((place, i) => place.presence && !place.test && w.bool(this.marked(place, items[i])));
      places.forEach((place, i) => this.due(places, items, place) && this.put(w, place, items[i], !!place.test));
    } else {
      items.forEach((item, i) => this.put(w, present(places[shape.list?.indexOf(code) ?? i % places.length]), item));
    }
    for (const piece of pieces) {
      if (piece instanceof Uint8Array) w.bytes(piece);
      else if (piece) w.bits(...piece);
      else w.align();
    }
  }
}

function patchCode(r: PkInput, { difference = 0, widened }: PkShape, old: bigint): bigint {
  const floor = 31 - Math.clz32(difference);
  const short = (2 << floor) - difference;
  let size = r.bits(floor);
  if (size >= short) size = 2 * size + r.bits(1) - short;
  // A sender subtracts from one NaN alone, where Go holds a float32 that is sent as a float64.
  const from = widened && BigInt.asUintN(63, old) > 0x7ffn << 52n ? 0x7ff8n << 48n : old;
  const code = BigInt.asUintN(difference, from + unzigzag((1n << BigInt(size)) | getCode(r, "bits", size)));
  const float = widened ? new Float64Array(BigUint64Array.of(code).buffer)[0] : 0;
  return float === Math.fround(float ?? 0) || code === 0x7ff8n << 48n ? code : fail("invalid", "the float is wider than a float32");
}

function patchText(r: PkInput, most: number, old: Uint8Array): Uint8Array {
  const text = new Uint8Array(getCount(r, Math.min(most, old.length + r.data.length - r.pos)));
  text.set(old.subarray(0, text.length));
  for (let at = 0; at < text.length; ) {
    at += getCount(r, Math.max(Math.min(text.length, old.length) - at, 0));
    if (at === text.length) break;
    const stretch = r.bytes(getCount(r, text.length - at - 1) + 1);
    text.set(stretch, at);
    at += stretch.length;
  }
  return text;
}

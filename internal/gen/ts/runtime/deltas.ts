import { getCount, getLength, getPlace, identity, isMarked, keyOf, nested, node, patchPlace, placeOf, present, putLength, putPlace } from "./codes.js";
import type { PkCodes, PkKind, PkNode, PkShape, PkSlot } from "./codes.js";
import { PkInput, PkOutput, beforeZero, fail, getCode, putCode, unzigzag } from "./wire.js";

export const codeKind: PkKind = {
  get: (_c, r, { form = "bits", width = 0 }) => node({ code: getCode(r, form, width) }),
  patch: (_c, r, { difference, width = 0 }, old) => node({ code: difference ? patchCode(r, difference, old.code) : getCode(r, "bits", width) }),
  put: (_c, w, { form = "bits", width = 0 }, { code }) => putCode(w, form, width, code),
};

function patchCode(r: PkInput, width: number, old: bigint): bigint {
  const floor = 31 - Math.clz32(width);
  const short = (2 << floor) - width;
  let size = r.bits(floor);
  if (size >= short) size = 2 * size + r.bits(1) - short;
  return BigInt.asUintN(width, old + unzigzag((1n << BigInt(size)) | getCode(r, "bits", size)));
}

// A float32 of Go's that is sent as a float64. A sender subtracts from one NaN alone.
export const widenedKind: PkKind = {
  get: (c, r, shape) => codeKind.get(c, r, shape),
  patch(_c, r, _shape, old): PkNode {
    const quiet = 0x7ff8n << 48n;
    const code = patchCode(r, 64, BigInt.asUintN(63, old.code) > 0x7ffn << 52n ? quiet : old.code);
    const float = new Float64Array(BigUint64Array.of(code).buffer)[0] ?? 0;
    return float === Math.fround(float) || code === quiet ? node({ code }) : fail("invalid", "the float is wider than a float32");
  },
  put: (c, w, shape, value) => codeKind.put(c, w, shape, value),
};

export const textKind: PkKind = {
  get(c, r, shape): PkNode {
    const text = r.bytes(shape.extent === "terminated" ? beforeZero(r) + 1 : getLength(c, r, shape));
    const end = shape.padded || shape.extent === "terminated" ? text.indexOf(0) : -1;
    return node({ text: end < 0 ? text : text.subarray(0, end) });
  },
  patch: (c, r, shape, old) => (shape.whole ? textKind.get(c, r, shape) : node({ text: patchText(r, shape.most ?? 0, old.text) })),
  put(c, w, shape, { text }): void {
    const isEnded = shape.padded || shape.extent === "terminated";
    if (!isEnded) putLength(c, w, shape, text.length);
    else if (text.includes(0)) fail("invalid", "a zero byte would end the string");
    w.bytes(text);
    w.bytes(new Uint8Array(shape.padded ? (shape.most ?? 0) - text.length : Number(!!isEnded)));
  },
};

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

export const translatedKind: PkKind = {
  get(_c, r, shape): PkNode {
    const pieces = (r.log = []);
    shape.read?.(r);
    r.log = null;
    return node({ pieces });
  },
  patch: (c, r, shape) => translatedKind.get(c, r, shape),
  put(_c, w, _shape, { pieces }): void {
    for (const piece of pieces) {
      if (piece instanceof Uint8Array) w.bytes(piece);
      else if (piece) w.bits(...piece);
      else w.align();
    }
  },
};

export const structKind: PkKind = {
  get(c, r, shape): PkNode {
    const items: PkSlot[] = [];
    const marks = shape.places?.map((place) => (place.test ? undefined : !place.presence || r.bool()));
    shape.places?.forEach((place, i) => items.push(place.due?.(c, shape, items, place) === false ? null : getPlace(c, r, place, marks?.[i])));
    return node({ items });
  },
  patch(c, r, shape, old): PkNode {
    const items: PkSlot[] = [];
    shape.places?.forEach((place, i) => {
      const isNew = place.due?.(c, shape, old.items, place) === false;
      if (place.due?.(c, shape, items, place) === false) items.push(null);
      else items.push(isNew ? getPlace(c, r, place) : r.bool() ? patchPlace(c, r, place, old.items[i]) : (old.items[i] ?? null));
    });
    return node({ items });
  },
  put(c, w, shape, { items }): void {
    shape.places?.forEach((place, i) => place.presence && !place.test && w.bool(isMarked(c, place, items[i])));
    shape.places?.forEach((place, i) => place.due?.(c, shape, items, place) === false || putPlace(c, w, place, items[i], !!place.test));
  },
};

// Reads count elements, or entries.
function getMore(c: PkCodes, r: PkInput, shape: PkShape, items: PkSlot[], count: number): PkSlot[] {
  for (let left = r.count(count, 0, 64); left > 0; left--) for (const place of shape.places ?? []) items.push(nested(r, () => getPlace(c, r, place)));
  return items;
}

function listOf(c: PkCodes, shape: PkShape, items: PkSlot[]): PkNode {
  const keys = shape.unique && c.inDelta ? items.flatMap((item) => (item ? identity(keyOf(c, placeOf(shape), item)) : [])) : [];
  return new Set(keys).size < keys.length ? fail("invalid", "two elements have the same key") : node({ items });
}

function putItems(c: PkCodes, w: PkOutput, shape: PkShape, { items }: PkNode): void {
  const stride = shape.places?.length ?? 1;
  putLength(c, w, shape, items.length / stride);
  items.forEach((item, i) => putPlace(c, w, placeOf(shape, i % stride), item));
}

function patchList(c: PkCodes, r: PkInput, shape: PkShape, old: PkSlot[], reshaped: boolean): PkNode {
  const length = reshaped ? getCount(r, shape.most ?? 0) : old.length;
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
    if (!reshaped || !r.bool()) items.push(nested(r, () => patchPlace(c, r, placeOf(shape), next())));
    else if (r.bool()) present(used[(cursor += Number(unzigzag(BigInt(getCount(r, 2 * old.length) + 1))))]);
    else getMore(c, r, shape, items, getCount(r, length - items.length - 1) + 1);
  }
  return listOf(c, shape, items);
}

export const fixedKind: PkKind = {
  get: (c, r, shape) => node({ items: Array.from({ length: shape.most ?? 0 }, () => getPlace(c, r, placeOf(shape))) }),
  patch: (c, r, shape, old) => patchList(c, r, shape, old.items, false),
  put: putItems,
};

export const sliceKind: PkKind = {
  get: (c, r, shape) => listOf(c, shape, getMore(c, r, shape, [], getLength(c, r, shape))),
  patch: (c, r, shape, old) => patchList(c, r, shape, old.items, r.bool()),
  put: putItems,
};

export const mapKind: PkKind = {
  get: (c, r, shape) => node({ items: getMore(c, r, shape, [], getLength(c, r, shape)) }),
  patch(c, r, shape, old): PkNode {
    const unnamed = new Map<string, PkSlot[]>();
    for (let i = 0; i < old.items.length; i += 2) unnamed.set(identity(old.items[i] ?? null), old.items.slice(i, i + 2));
    const items: PkSlot[] = [];
    for (const changed of [false, true]) {
      while (r.bool()) {
        const key = getPlace(c, r, placeOf(shape));
        const entry = present(unnamed.get(identity(key)));
        unnamed.delete(identity(key));
        if (changed) items.push(key, nested(r, () => patchPlace(c, r, placeOf(shape, 1), entry[1])));
      }
    }
    for (const entry of unnamed.values()) items.push(...entry);
    return node({ items: getMore(c, r, shape, items, getCount(r, (shape.most ?? 0) - items.length / 2)) });
  },
  put: putItems,
};

// A pointer is a union of one case that has no code.
export const pointerKind: PkKind = {
  get(c, r, { form = "bits", width = 0, list, places }): PkNode {
    const code = getCode(r, form, width);
    const place = places?.[list?.indexOf(code) ?? 0];
    return node({ code, items: place ? [nested(r, () => getPlace(c, r, place))] : [] });
  },
  patch(c, r, shape, { code, items }): PkNode {
    if (shape.list && !r.bool()) return pointerKind.get(c, r, shape);
    return node({ code, items: [nested(r, () => patchPlace(c, r, placeOf(shape, shape.list?.indexOf(code)), items[0]))] });
  },
  put(c, w, shape, { code, items }): void {
    putCode(w, shape.form ?? "bits", shape.width ?? 0, code);
    for (const item of items) putPlace(c, w, placeOf(shape, shape.list?.indexOf(code)), item);
  },
};

export const unionKind = pointerKind;

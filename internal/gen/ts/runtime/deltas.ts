import { getCount, getLength, getPlace, identity, isMarked, keyOf, nested, node, patchPlace, placeOf, present, putLength, putPlace } from "./codes.js";
import type { PkCodes, PkKind, PkNode, PkPlace, PkShape, PkSlot } from "./codes.js";
import { PkInput, PkOutput, beforeZero, fail, getCode, putCode, unzigzag } from "./wire.js";
import type { PkPiece } from "./wire.js";

// Each kind applies the patches that docs/formats/deltas.md in pk describes.

export const codeKind: PkKind = {
  get: (_c, r, { form = "bits", width = 0 }) => node({ code: getCode(r, form, width) }),
  patch: (_c, r, { difference, width = 0 }, old) => node({ code: difference ? patchCode(r, difference, old.code) : getCode(r, "bits", width) }),
  put: (_c, w, { form = "bits", width = 0 }, { code }) => putCode(w, form, width, code),
};

function patchCode(r: PkInput, width: number, old: bigint): bigint {
  // The size of the difference comes first, in a truncated binary code.
  const shortWidth = 31 - Math.clz32(width);
  const shortCodes = (2 << shortWidth) - width;
  let size = r.bits(shortWidth);
  if (size >= shortCodes) size = 2 * size + r.bits(1) - shortCodes;
  const difference = unzigzag((1n << BigInt(size)) | getCode(r, "bits", size)); // its top bit is not sent
  return BigInt.asUintN(width, old + difference);
}

// A float32 of Go's that is sent as a float64. The sender takes every NaN for the same one.
export const widenedKind: PkKind = {
  get: (c, r, shape) => codeKind.get(c, r, shape),
  patch(_c, r, _shape, old): PkNode {
    const quiet = 0x7ff8n << 48n;
    const wasNaN = BigInt.asUintN(63, old.code) > 0x7ffn << 52n;
    const code = patchCode(r, 64, wasNaN ? quiet : old.code);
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
    const endsWithZero = shape.padded || shape.extent === "terminated";
    if (!endsWithZero) putLength(c, w, shape, text.length);
    else if (text.includes(0)) fail("invalid", "a zero byte would end the string");
    w.bytes(text);
    if (endsWithZero) w.bytes(new Uint8Array(shape.padded ? (shape.most ?? 0) - text.length : 1));
  },
};

// The new text is stretches that are kept from the old text, and between them stretches that are sent.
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

// Only the translator knows its layout, so its reads are noted, to be written again.
export const translatedKind: PkKind = {
  get(_c, r, shape): PkNode {
    const pieces: PkPiece[] = [];
    r.log = pieces;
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

// A field with a condition has its bit just before it, and not in the header.
function isInHeader(place: PkPlace): boolean {
  return !!place.presence && !place.test;
}

function isSent(c: PkCodes, holder: PkShape, items: PkSlot[], place: PkPlace): boolean {
  return place.due?.(c, holder, items, place) ?? true;
}

export const structKind: PkKind = {
  get(c, r, shape): PkNode {
    const places = shape.places ?? [];
    const header = places.map((place) => (isInHeader(place) ? r.bool() : undefined));
    const items: PkSlot[] = [];
    places.forEach((place, i) => items.push(isSent(c, shape, items, place) ? getPlace(c, r, place, header[i]) : null));
    return node({ items });
  },
  patch(c, r, shape, old): PkNode {
    const items: PkSlot[] = [];
    shape.places?.forEach((place, i) => {
      const wasSent = isSent(c, shape, old.items, place);
      const isSentNow = isSent(c, shape, items, place); // this is last, so that c.counted is the new length
      if (isSentNow && wasSent) {
        const hasChanged = r.bool();
        items.push(hasChanged ? patchPlace(c, r, place, old.items[i]) : (old.items[i] ?? null));
      } else {
        items.push(isSentNow ? getPlace(c, r, place) : null);
      }
    });
    return node({ items });
  },
  put(c, w, shape, { items }): void {
    shape.places?.forEach((place, i) => {
      if (isInHeader(place)) w.bool(isMarked(c, place, items[i]));
    });
    shape.places?.forEach((place, i) => {
      if (isSent(c, shape, items, place)) putPlace(c, w, place, items[i], !isInHeader(place));
    });
  },
};

// Reads count elements or entries, and adds them to items.
function getMore(c: PkCodes, r: PkInput, shape: PkShape, items: PkSlot[], count: number): PkSlot[] {
  const nodeWeight = 64;
  for (let left = r.count(count, 0, nodeWeight); left > 0; left--) {
    for (const place of shape.places ?? []) items.push(nested(r, () => getPlace(c, r, place)));
  }
  return items;
}

// Reads elements to the end of the input.
function getRest(c: PkCodes, r: PkInput, shape: PkShape): PkSlot[] {
  const items: PkSlot[] = [];
  while (r.pos < r.data.length) getMore(c, r, shape, items, 1);
  return items;
}

// Returns the node of a list, unless it is in a delta and two of its elements have the same key.
function listOf(c: PkCodes, shape: PkShape, items: PkSlot[]): PkNode {
  const keys = shape.unique && c.inDelta ? items.flatMap((item) => (item ? identity(keyOf(c, placeOf(shape), item)) : [])) : [];
  return new Set(keys).size < keys.length ? fail("invalid", "two elements have the same key") : node({ items });
}

function putItems(c: PkCodes, w: PkOutput, shape: PkShape, { items }: PkNode): void {
  const stride = shape.places?.length ?? 1;
  putLength(c, w, shape, items.length / stride);
  items.forEach((item, i) => putPlace(c, w, placeOf(shape, i % stride), item));
}

// The new list is runs of old elements, with an edit after each run. Only a list that is
// reshaped may change its length, move the cursor or add elements.
function patchList(c: PkCodes, r: PkInput, shape: PkShape, old: PkSlot[], reshaped: boolean): PkNode {
  const length = reshaped ? getCount(r, shape.most ?? 0) : old.length;
  const items: PkSlot[] = [];
  const used = new Uint8Array(old.length);
  let cursor = 0;
  const next = (): PkSlot => {
    if (used[cursor] !== 0) fail("invalid", "the base has no such element, or it is used twice");
    used[cursor] = 1;
    cursor++;
    return old[cursor - 1] ?? null;
  };
  while (items.length < length) {
    for (let run = getCount(r, length - items.length); run > 0; run--) items.push(next());
    if (items.length === length) break;
    const isPatch = !reshaped || !r.bool();
    const isMove = !isPatch && r.bool();
    if (isPatch) {
      items.push(nested(r, () => patchPlace(c, r, placeOf(shape), next())));
    } else if (isMove) {
      cursor += Number(unzigzag(BigInt(getCount(r, 2 * old.length) + 1)));
      present(used[cursor]); // the cursor must be at an old element
    } else {
      getMore(c, r, shape, items, getCount(r, length - items.length - 1) + 1);
    }
  }
  return listOf(c, shape, items);
}

export const fixedKind: PkKind = {
  get: (c, r, shape) => node({ items: Array.from({ length: shape.most ?? 0 }, () => getPlace(c, r, placeOf(shape))) }),
  patch: (c, r, shape, old) => patchList(c, r, shape, old.items, false),
  put: putItems,
};

export const sliceKind: PkKind = {
  get: (c, r, shape) => listOf(c, shape, shape.extent === "rest" ? getRest(c, r, shape) : getMore(c, r, shape, [], getLength(c, r, shape))),
  patch: (c, r, shape, old) => patchList(c, r, shape, old.items, r.bool()),
  put: putItems,
};

// A map's patch names the keys that are removed, then the entries that change, and then has the new entries.
export const mapKind: PkKind = {
  get: (c, r, shape) => node({ items: getMore(c, r, shape, [], getLength(c, r, shape)) }),
  patch(c, r, shape, old): PkNode {
    const untouched = new Map<string, PkSlot[]>();
    for (let i = 0; i < old.items.length; i += 2) untouched.set(identity(old.items[i] ?? null), old.items.slice(i, i + 2));
    const items: PkSlot[] = [];
    for (const changed of [false, true]) {
      while (r.bool()) {
        const key = getPlace(c, r, placeOf(shape));
        const entry = present(untouched.get(identity(key)));
        untouched.delete(identity(key));
        if (changed) items.push(key, nested(r, () => patchPlace(c, r, placeOf(shape, 1), entry[1])));
      }
    }
    for (const entry of untouched.values()) items.push(...entry);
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
    const hasAnotherCase = shape.list && !r.bool();
    if (hasAnotherCase) return pointerKind.get(c, r, shape);
    return node({ code, items: [nested(r, () => patchPlace(c, r, placeOf(shape, shape.list?.indexOf(code)), items[0]))] });
  },
  put(c, w, shape, { code, items }): void {
    putCode(w, shape.form ?? "bits", shape.width ?? 0, code);
    for (const item of items) putPlace(c, w, placeOf(shape, shape.list?.indexOf(code)), item);
  },
};

export const unionKind = pointerKind;

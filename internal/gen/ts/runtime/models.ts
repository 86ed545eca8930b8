import { PkInput, fail, finish } from "./wire.js";

// This file reads the model of a world that learns. docs/formats/learned-worlds.md in pk gives its bytes.

// A canonical prefix code.
export interface PkPrefixCode {
  counts: number[]; // of the words of each length, from 1 on
  symbols: number[]; // in the order of their words
}

// A number that both ends know by the time that a code is read.
export interface PkClue {
  kind: number;
  mark: number;
}

// How one code is sent.
export interface PkRule {
  width: number;
  flip: number;
  zero: number;
  guess: PkClue;
  weight: number; // what the guess's clue, in sixteenths, is multiplied by
  context: PkClue;
  cuts: number[];
  tables: PkPrefixCode[];
}

// What a model knows of one form. With no rules, the form has no learned patches.
export interface PkFormRules {
  masks: number[][]; // the marks of each common mask
  rules: PkRule[]; // by mark
}

export interface PkModel {
  id: number;
  leads: PkPrefixCode;
  forms: PkFormRules[];
}

export const pkClues = { one: 0, span: 1, value: 2, valueBySpan: 3, trend: 4, miss: 5 } as const;

// What an entry of a packet can be.
export const pkLeads = { removal: 0, whole: 1, ordinary: 2, anyMask: 3, firstCommon: 4 } as const;

// Checks all of a model's data. widths has the width of each mark of each form.
export function pkReadModel(id: number, data: Uint8Array, widths: number[][]): PkModel {
  const r = new PkInput(data);
  if (data.length > 64000) fail("limit", "a model has 64,000 bytes at most");
  const fnv1a = data.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261) >>> 0;
  if (fnv1a !== id) fail("invalid", "the model's data does not match its ID");
  const leads = pkReadPrefixCode(r, pkUvarintIn(r, 2, 128));
  pkUvarintIn(r, widths.length, widths.length);
  const forms = widths.map((form) => pkReadFormRules(r, form, leads.symbols.length - pkLeads.firstCommon));
  finish(r);
  return { id, leads, forms };
}

function pkUvarintIn(r: PkInput, least: number, most: number): number {
  const value = r.uvarint();
  return value >= least && value <= most ? value : fail("invalid", `the model has ${value} before byte ${r.pos}, where it needs ${least} to ${most}`);
}

// Reads size bytes, each with the lengths of two words.
function pkReadPrefixCode(r: PkInput, size: number): PkPrefixCode {
  const lengths = Array.from(r.bytes(size)).flatMap((byte) => [byte & 15, byte >> 4]);
  // A length of 0 would take the whole sum by itself, so this refuses that too.
  if (lengths.reduce((sum, length) => sum + (32768 >> length), 0) !== 32768) fail("invalid", "the lengths are not those of a complete prefix code");
  const code: PkPrefixCode = { counts: [], symbols: [] };
  for (let wanted = 1; wanted <= 15; wanted++) {
    const before = code.symbols.length;
    lengths.forEach((length, symbol) => {
      if (length === wanted) code.symbols.push(symbol);
    });
    code.counts.push(code.symbols.length - before);
  }
  return code;
}

export function pkReadSymbol(r: Pick<PkInput, "bool">, { counts, symbols }: PkPrefixCode): number {
  let place = 0; // where the bits so far stand among the words of that length, and those that are longer
  let shorter = 0;
  for (const count of counts) {
    place = 2 * place + Number(r.bool());
    if (place < count) break; // which a complete code always comes to
    place -= count;
    shorter += count;
  }
  return symbols[shorter + place] ?? 0;
}

function pkReadFormRules(r: PkInput, widths: number[], maxMasks: number): PkFormRules {
  const masks = Array.from({ length: pkUvarintIn(r, 0, maxMasks) }, () => pkReadMask(r, widths.length));
  const count = r.uvarint();
  if (count === 0 && masks.length === 0) return { masks, rules: [] };
  if (count !== widths.length) fail("invalid", `the model has ${count} rules for ${widths.length} marks`);
  return { masks, rules: widths.map((width, mark) => pkReadRule(r, width, mark, count)) };
}

function pkReadMask(r: PkInput, marks: number): number[] {
  const size = Math.ceil(marks / 8);
  pkUvarintIn(r, size, size);
  const marked = pkReadMarks(r, marks);
  r.align(); // which refuses a bit past the last mark
  return marked;
}

// Reads a bit for each mark, and returns the marks that are set.
export function pkReadMarks(r: Pick<PkInput, "bool">, marks: number): number[] {
  const marked: number[] = [];
  for (let mark = 0; mark < marks; mark++) if (r.bool()) marked.push(mark);
  return marked;
}

function pkReadRule(r: PkInput, width: number, mark: number, marks: number): PkRule {
  const flip = pkUvarintIn(r, 0, 2 ** width - 1);
  const zero = pkUvarintIn(r, 0, 2 ** width - 1);
  const guess = pkReadClue(r, mark, marks);
  const numerator = (r.uint16() << 16) >> 16;
  const shift = r.uint8();
  if (shift > 40) fail("invalid", "a rule's shift is more than 40");
  const context = pkReadClue(r, mark, marks);
  const cuts = Array.from({ length: pkUvarintIn(r, 0, 5) }, () => pkUvarintIn(r, 0, 2 ** 32 - 1));
  const count = width > 1 ? cuts.length + 1 : 0;
  const tables = Array.from({ length: pkUvarintIn(r, count, count) }, () => pkReadPrefixCode(r, pkUvarintIn(r, width, width)));
  return { width, flip, zero, guess, weight: numerator / pkPowerOfTwo(shift + 4), context, cuts, tables };
}

// JavaScript does not promise that ** is exact, and a guess must be.
function pkPowerOfTwo(exponent: number): number {
  return Number(1n << BigInt(exponent));
}

function pkReadClue(r: PkInput, ownMark: number, marks: number): PkClue {
  const kind = r.uint8();
  if (kind > pkClues.miss) fail("invalid", "a rule has an input of no known kind");
  return { kind, mark: pkUvarintIn(r, 0, (kind === pkClues.miss ? ownMark : marks) - 1) };
}

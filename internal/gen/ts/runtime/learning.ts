import { getCount, getPlace, node, patchPlace, placeOf, present, shapeOf } from "./codes.js";
import type { PkCodes, PkNode, PkPlace, PkShape, PkSlot } from "./codes.js";
import { PkWorld } from "./feeds.js";
import type { PkEvent, PkHeld, PkHeldState, PkLeads, PkWorldPacket } from "./feeds.js";
import { pkClues, pkLeads, pkReadMarks, pkReadModel, pkReadSymbol } from "./models.js";
import type { PkClue, PkModel, PkRule } from "./models.js";
import { PkInput, fail, within } from "./wire.js";

// This file applies the packets of a world that learns. docs/formats/learned-worlds.md in pk gives their bytes.

// One shape that an entity can have: a case of its union, or else the entity itself.
export interface PkEntityForm {
  widths: number[]; // of the code of each mark; 0 for the mark of a patch
  root: PkPart;
}

// A field at a fixed place in a form. The marks from first up to end are its own, and then those of inner.
export interface PkPart {
  first: number;
  end: number;
  hasPatch?: boolean; // mark first stands for its ordinary patch
  codes?: number; // how many of its last marks are its codes
  widened?: boolean; // it is a float32 of Go's that is sent as a float64
  indirect?: boolean; // it is a pointer or a union
  inner?: PkPart[]; // its fields, elements, cases or target
}

// All that the guesses of one patch depend on.
interface PkStep {
  rules: PkRule[];
  older: number[]; // codes, by mark
  base: number[];
  span: number;
  gap: number;
  misses: number[];
}

// Returns the low width bits of value, as a signed number.
function pkWrap(value: number, width: number): number {
  return (value << (32 - width)) >> (32 - width);
}

// Returns a clue, in sixteenths. Every number here is exact in a float64.
function pkClueOf({ kind, mark }: PkClue, step: PkStep): number {
  if (kind === pkClues.one) return 16;
  if (kind === pkClues.span) return 16 * step.span;
  if (kind === pkClues.miss) return 16 * (step.misses[mark] ?? 0);
  const { width, flip, zero } = present(step.rules[mark]);
  const code = step.base[mark] ?? 0;
  const value = 16 * (((code ^ flip) >>> 0) - zero);
  if (kind === pkClues.value) return value;
  const change = 16 * pkWrap(code - (step.older[mark] ?? 0), width);
  const carried = kind === pkClues.trend ? Math.trunc((change * step.span) / step.gap) : value * step.span;
  const limit = 0x10_0000_0000;
  return Math.min(Math.max(carried, -limit), limit);
}

// Reads the miss of a marked code, and returns the new code.
function pkReadCode(leads: PkLeads, step: PkStep, mark: number): number {
  const { width, guess, weight, context, cuts, tables } = present(step.rules[mark]);
  const old = step.base[mark] ?? 0;
  if (width <= 1) return old ^ width; // A bit flips, and the mark of a patch stays 0.

  const magnitude = Math.abs(pkClueOf(context, step)) / 16;
  let table = 0;
  for (const cut of cuts) if (magnitude >= cut) table++;
  const symbol = pkReadSymbol(leads, present(tables[table]));
  let miss = 0;
  if (symbol > 0) {
    const lowBits = (symbol - 1) >> 1;
    for (let i = 0; i < lowBits; i++) if (leads.bool()) miss |= 1 << i;
    miss |= 1 << lowBits;
    if (symbol % 2 === 1) miss = -miss;
  }
  step.misses[mark] = pkWrap(miss, width);
  const code = old + Math.floor(pkClueOf(guess, step) * weight + 0.5) + miss;
  return (code << (32 - width)) >>> (32 - width);
}

// Returns the span or the gap between two packets, from their ticks.
function pkTicksBetween(earlier: number, later: number): number {
  return Math.min(Math.max((later - earlier) >>> 0, 1), 64);
}

// Returns the index of the case that a union holds, or 0 for the target of a pointer.
function pkCaseOf(shape: PkShape, value: PkNode): number {
  return shape.list?.indexOf(value.code) ?? 0;
}

// Returns the place of a field or an element. All the elements of an array have one place.
function pkInnerPlace(shape: PkShape, index: number): PkPlace {
  return shape.places?.[index] ?? placeOf(shape);
}

// Sets the codes that a value has of a part.
function pkCollectCodes(c: PkCodes, widths: number[], part: PkPart, place: PkPlace, value: PkSlot | undefined, codes: number[]): void {
  if (!value) return;
  const { inner, end } = part;
  if (part.codes === 1) {
    codes[end - 1] = Number(value.code);
  } else if (part.codes) {
    let { code } = value;
    for (let mark = end - part.codes; mark < end; mark++) {
      const width = widths[mark] ?? 0;
      codes[mark] = Number(BigInt.asUintN(width, code));
      code >>= BigInt(width);
    }
  } else if (inner) {
    const shape = shapeOf(c, place);
    value.items.forEach((item, i) => {
      const index = part.indirect ? pkCaseOf(shape, value) : i;
      pkCollectCodes(c, widths, present(inner[index]), pkInnerPlace(shape, index), item, codes);
    });
  }
}

// Builds a state from its base, the marks and the new codes of a learned patch, and the rest of that patch.
class PkRebuilder {
  private readonly c: PkCodes;
  private readonly r: PkInput;
  private readonly widths: number[];
  private readonly marked: number[];
  private readonly codes: number[];
  private reached = 0; // how many of marked have been applied; one that is passed over holds up all later ones

  constructor(c: PkCodes, r: PkInput, widths: number[], marked: number[], codes: number[]) {
    this.c = c;
    this.r = r;
    this.widths = widths;
    this.marked = marked;
    this.codes = codes;
  }

  rebuild(root: PkPart, place: PkPlace, base: PkSlot): PkSlot {
    const state = this.part(root, place, base);
    return this.reached === this.marked.length ? state : fail("invalid", "the patch changes a field that one of its states lacks");
  }

  // Reports whether mark is the next, and moves past it if so.
  private take(mark: number): boolean {
    const isNext = this.marked[this.reached] === mark;
    if (isNext) this.reached++;
    return isNext;
  }

  private part(part: PkPart, place: PkPlace, base: PkSlot): PkSlot {
    if ((this.marked[this.reached] ?? Infinity) >= part.end) return base;
    if (part.hasPatch && this.take(part.first)) return patchPlace(this.c, this.r, place, base);
    if (base && part.codes) return this.joinCodes(part, part.end - part.codes);
    if (!base?.items.length || !part.inner) return base;

    const shape = shapeOf(this.c, place);
    if (!part.indirect) return this.fields(part.inner, shape, base.items);
    const index = pkCaseOf(shape, base);
    return node({ code: base.code, items: [this.part(present(part.inner[index]), placeOf(shape, index), base.items[0] ?? null)] });
  }

  private joinCodes(part: PkPart, first: number): PkNode {
    this.take(first);
    let code = BigInt(this.codes[first] ?? 0);
    for (let mark = first + 1, shift = 0; mark < part.end; mark++) {
      this.take(mark);
      shift += this.widths[mark - 1] ?? 0;
      code |= BigInt(this.codes[mark] ?? 0) << BigInt(shift);
    }
    if (part.widened && code !== 0x7ff8n << 48n) {
      const float = new Float64Array(BigUint64Array.of(code).buffer)[0] ?? 0;
      if (float !== Math.fround(float)) fail("invalid", "the float is wider than a float32");
    }
    return node({ code });
  }

  // Goes through a struct or an array.
  private fields(parts: PkPart[], shape: PkShape, old: PkSlot[]): PkNode {
    const { c } = this;
    const items: PkSlot[] = [];
    parts.forEach((part, i) => {
      const place = pkInnerPlace(shape, i);
      const wasSent = place.due?.(c, shape, old, place) ?? true;
      const isSentNow = place.due?.(c, shape, items, place) ?? true; // this is last, so that c.counted is the new length
      if (isSentNow && wasSent) items.push(this.part(part, place, old[i] ?? null));
      else items.push(isSentNow ? getPlace(c, this.r, place) : null);
    });
    return node({ items });
  }
}

// What the guesses of later patches need of a state.
interface PkPastState {
  tick: number; // of its packet
  state: PkSlot;
  codes?: number[]; // by mark, once a learned patch has needed them
}

// A world that learns notes these on each state. They have no link to further states, so that those can be let go.
interface PkNotedState extends PkHeldState {
  own?: PkPastState;
  older?: PkPastState; // the state before it, or else own
}

// What a later packet may take over from one that used a model.
interface PkLearnedPacket {
  seq: number;
  model: PkModel;
  slots: number[]; // to which it gave a state, rising
}

// Reads a packet's list of slots, which rise.
function pkReadSlots(leads: PkLeads): number[] {
  const slots: number[] = [];
  for (let left = getCount(leads, 2 ** 24 - 2), slot = -1; left > 0; left--) {
    slot += 1 + getCount(leads, 2 ** 24 - 2 - Math.max(slot, 0));
    slots.push(slot);
  }
  return slots;
}

// Returns the numbers that just one of two rising lists has, in rising order.
function pkInJustOne(first: number[], second: number[]): number[] {
  const numbers: number[] = [];
  for (let i = 0, j = 0; i < first.length || j < second.length; ) {
    const a = first[i] ?? Infinity;
    const b = second[j] ?? Infinity;
    if (a !== b) numbers.push(Math.min(a, b));
    if (a <= b) i++;
    if (b <= a) j++;
  }
  return numbers;
}

/** A world that also reads the packets of a server that has learned a model. */
export class PkLearningWorld<K, T> extends PkWorld<K, T> {
  private readonly fingerprint: bigint;
  private readonly forms: PkEntityForm[];
  private models: PkModel[] = []; // oldest first
  private learned: PkLearnedPacket[] = []; // that a later packet may still name
  private header = { coding: 0, tick: 0 }; // of the packet in hand
  private reading: PkLearnedPacket | undefined = undefined; // the packet in hand, if it uses a model

  constructor(shapes: PkShape[], read: (r: PkInput) => T, entityKey: (entity: T) => K | undefined, maxEntities: number, fingerprint: bigint, forms: PkEntityForm[]) {
    super(shapes, read, entityKey, maxEntities);
    this.fingerprint = fingerprint;
    this.forms = forms;
  }

  /** The ID of the model that the newest packet used, or 0 if it used none. */
  get model(): number {
    const newest = this.learned[this.learned.length - 1];
    return newest?.seq === this.seq ? newest.model.id : 0;
  }

  /**
   * Lets packets name a model, beside the three before it. On a connection there is no need to call it.
   * It refuses a model that is damaged, or of another type or version, and all is then as it was.
   */
  use({ fingerprint, id, data }: { fingerprint: bigint; id: number; data: Uint8Array }): void {
    try {
      if (fingerprint !== this.fingerprint) fail("mismatch", "the model is of another type or version");
      const model = pkReadModel(id, data, this.forms.map(({ widths }) => widths));
      this.models = [...this.models.filter((old) => old.id !== id).slice(-3), model];
    } catch (error) {
      throw within(error, "Model", "invalid");
    }
  }

  protected override applyPacket(packet: PkWorldPacket): PkEvent<K, T>[] | undefined {
    this.reading = undefined;
    this.header = { coding: packet.coding, tick: packet.tick };
    // The base refuses any coding but 0, and leaves the entries to readEntries.
    const lastCoding = 2;
    const events = super.applyPacket(packet.coding <= lastCoding ? { ...packet, coding: 0 } : packet);
    if (events) {
      this.learned = this.learned.filter(({ seq }) => seq >= this.seq - (packet.back || 63));
      if (this.reading) this.learned.push(this.reading);
    }
    return events;
  }

  protected override readEntries(leads: PkLeads, seq: number, back: number, isNewSender: boolean): Map<number, PkHeld<T> | null> {
    if (this.header.coding === 0) return super.readEntries(leads, seq, back, isNewSender);
    const { model, slots: earlier } = this.header.coding === 1 ? this.takeOver(leads, seq - back) : this.readModelID(leads);
    const changes = new Map<number, PkHeld<T> | null>();
    const added = new Set<string>();
    this.reading = { seq, model, slots: [] };
    for (const slot of pkInJustOne(earlier, pkReadSlots(leads))) {
      const lead = pkReadSymbol(leads, model.leads);
      if (lead === pkLeads.removal) {
        changes.set(slot, null);
        continue;
      }
      const patch = this.patchFor(leads, lead, slot, seq - back);
      changes.set(slot, this.readEntity(leads, slot, patch, seq, back, isNewSender, added));
      this.reading.slots.push(slot);
    }
    return changes;
  }

  // Ordinary packets come this way too, since their states may be the bases of learned patches.
  protected override readEntity(leads: PkLeads, slot: number, patch: typeof patchPlace | null, seq: number, back: number, isNewSender: boolean, added: Set<string>): PkHeld<T> {
    const held = super.readEntity(leads, slot, patch, seq, back, isNewSender, added);
    const states: PkNotedState[] = held.states;
    const newest = present(states[states.length - 1]);
    newest.own = { tick: this.header.tick, state: newest.state };
    newest.older = states[states.length - 2]?.own ?? newest.own;
    return held;
  }

  // Returns what reads the body after a lead, or null for a whole entity.
  private patchFor(leads: PkLeads, lead: number, slot: number, acknowledged: number): typeof patchPlace | null {
    if (lead === pkLeads.whole) return null;
    if (lead === pkLeads.ordinary) return patchPlace;
    return () => {
      const states: PkNotedState[] = present(this.slots.get(slot)).states;
      const { own, older } = present(states.filter(({ seq }) => seq <= acknowledged).pop());
      return this.readLearnedPatch(leads, lead, present(own), present(older));
    };
  }

  private readLearnedPatch(leads: PkLeads, lead: number, base: PkPastState, older: PkPastState): PkSlot {
    const index = this.formOf(base);
    const { masks, rules } = present(this.reading?.model.forms[index]);
    const marked = lead === pkLeads.anyMask ? pkReadMarks(leads, rules.length) : masks[lead - pkLeads.firstCommon];
    if (!marked || rules.length === 0) fail("invalid", "the model has no such mask for the entity");

    const before = this.formOf(older) === index ? older : base;
    const span = pkTicksBetween(base.tick, this.header.tick);
    const step: PkStep = { rules, older: this.codesOf(before), base: this.codesOf(base), span, gap: pkTicksBetween(before.tick, base.tick), misses: [] };
    const codes = step.base.slice();
    for (const mark of marked) codes[mark] = pkReadCode(leads, step, mark);

    const { widths, root } = present(this.forms[index]);
    const value = new PkRebuilder(this.codes, leads.r, widths, marked, codes).rebuild(root, this.placeOfForm(index), this.valueOfForm(base));
    return this.union() ? node({ code: present(base.state).code, items: [value] }) : value;
  }

  // Returns the model of the acknowledged packet, and the slots from which this packet's list differs.
  private takeOver(leads: PkLeads, acknowledged: number): Pick<PkLearnedPacket, "model" | "slots"> {
    const { model, slots } = this.learned.find(({ seq }) => seq === acknowledged) ?? fail("invalid", "it takes its model from a packet that had none");
    const isDifference = leads.bool();
    return { model, slots: isDifference ? slots : [] };
  }

  private readModelID(leads: PkLeads): Pick<PkLearnedPacket, "model" | "slots"> {
    const id = leads.r.uint32();
    return { model: this.models.find((model) => model.id === id) ?? fail("invalid", "it needs a model that the world has not been given"), slots: [] };
  }

  // Returns the shape of the entity, if that is a union.
  private union(): PkShape | undefined {
    const shape = shapeOf(this.codes, placeOf(this.codes.shapes[0]));
    return shape.list && shape;
  }

  private formOf({ state }: PkPastState): number {
    const union = this.union();
    return union ? pkCaseOf(union, present(state)) : 0;
  }

  private placeOfForm(index: number): PkPlace {
    return placeOf(this.union() ?? this.codes.shapes[0], index);
  }

  private valueOfForm({ state }: PkPastState): PkSlot {
    return this.union() ? (state?.items[0] ?? null) : state;
  }

  private codesOf(held: PkPastState): number[] {
    if (!held.codes) {
      const index = this.formOf(held);
      const { widths, root } = present(this.forms[index]);
      held.codes = widths.map(() => 0);
      pkCollectCodes(this.codes, widths, root, this.placeOfForm(index), this.valueOfForm(held), held.codes);
    }
    return held.codes;
  }
}

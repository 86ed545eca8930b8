import { getCount, getPlace, identity, keyOf, patchPlace, placeOf, putPlace } from "./codes.js";
import type { PkCodes, PkShape, PkSlot } from "./codes.js";
import { PkInput, fail, finish, fromMessage, toMessage, within } from "./wire.js";

// Returns the value of a state, and refuses one that no sender could have had.
function valueOf<T>(codes: PkCodes, state: PkSlot, read: (r: PkInput) => T): T {
  return fromMessage("", toMessage("", state, (w) => putPlace(codes, w, placeOf(codes.shapes[0]), state)), read);
}

// Returns how many numbers of 24 bits come after earlier, up to later, or 0 if later is not.
function ahead(earlier: number, later: number): number {
  const distance = (later - earlier) & 0xffffff;
  return distance < 0x800000 ? distance : 0;
}

/** Turns the updates of one sender into states. */
export class PkSnapshots<T> {
  private readonly codes: PkCodes;
  private readonly read: (r: PkInput) => T;
  private states: { seq: number; state: PkSlot; whole: string }[] = [];

  constructor(shapes: PkShape[], read: (r: PkInput) => T) {
    this.codes = { shapes, inDelta: true };
    this.read = read;
  }

  /** Returns the state, which is the caller's, or undefined if the update is late. After an error, all is as it was. */
  receive({ seq, back, data }: { seq: number; back: number; data: Uint8Array }): T | undefined {
    const whole = back === 0 ? `[${data.join()}]` : "";
    // A sender makes one update for each number, so another is from a new sender.
    const restarted = back === 0 && this.states.some((held) => held.seq === seq && held.whole !== whole);
    if (this.states.length > 0 && !ahead(this.ack().seq, seq) && !restarted) return undefined;
    const { codes } = this;
    const root = placeOf(codes.shapes[0]);
    const start = back > 0 ? this.states.findIndex((held) => ahead(held.seq, seq) === back) : 0;
    let state = this.states[start]?.state ?? null;
    try {
      if (start < 0) fail("invalid", "the base of the delta is unknown");
      const r = new PkInput(data);
      codes.inDelta = back > 0;
      if (back === 0) state = getPlace(codes, r, root);
      else if (r.bool()) state = r.bool() ? getPlace(codes, r, root) : patchPlace(codes, r, root, state);
      finish(r);
      const value = valueOf(codes, state, this.read);
      const kept = restarted ? [] : this.states.slice(start).filter((held) => ahead(held.seq, seq) < 64);
      this.states = [...kept, { seq, state, whole }];
      return value;
    } catch (error) {
      throw within(error, "Update", "invalid");
    }
  }

  /** Returns the acknowledgement of the newest state. */
  ack(): { seq: number } {
    return { seq: this.states[this.states.length - 1]?.seq ?? 0 };
  }
}

/** One change to a world. For a removal, entity is the last state. */
export interface PkEvent<K, T> {
  change: "added" | "changed" | "removed";
  key: K;
  entity: T;
  /** The server's, when it sent the change. */
  tick: number;
}

interface PkHeld<T> {
  identity: string; // of its key, as that was sent
  entity: T;
  states: { seq: number; state: PkSlot }[]; // that a patch may still be based on
}

// The bits that lead each entity, which fill what earlier entities left of their flag bytes.
class PkLeads {
  readonly r: PkInput;
  held = 0;
  spare = 0;

  constructor(data: Uint8Array) {
    this.r = new PkInput(data);
  }

  bool(): boolean {
    if (this.spare === 0) [this.held, this.spare] = [this.r.uint8(), 8];
    const bit = this.held & 1;
    this.held >>= 1;
    this.spare--;
    return bit > 0;
  }

  passBody(): void {
    if (this.spare <= 16) {
      this.held |= this.r.held << this.spare;
      this.spare += this.r.free;
      this.r.held = 0;
    }
    this.r.align();
  }
}

/** Holds one client's part of a world. */
export class PkWorld<K, T> {
  /** The entities by key. Each change puts a new object here, and no patch depends on one. */
  readonly entities = new Map<K, T>();
  /** The server's, as of the newest packet. */
  tick = 0;
  private readonly codes: PkCodes;
  private readonly read: (r: PkInput) => T;
  private readonly keyOf: (entity: T) => K | undefined;
  private readonly maxEntities: number;
  private last = { sender: 0, seq: 0, missed: 0n };
  private seq = 0; // that of last, without its wrapping
  private slots = new Map<number, PkHeld<T>>();
  private identities = new Set<string>();
  private retired: number[] = [];

  constructor(shapes: PkShape[], read: (r: PkInput) => T, entityKey: (entity: T) => K | undefined, maxEntities: number) {
    this.codes = { shapes, inDelta: true };
    this.read = read;
    this.keyOf = entityKey;
    this.maxEntities = maxEntities;
  }

  /** Applies a packet unless it is late, and returns what it changed. After an error, all is as it was. */
  receive(packet: { sender: number; seq: number; back: number; coding: number; tick: number; data: Uint8Array }): PkEvent<K, T>[] {
    const { sender, back, tick } = packet;
    const isNew = sender !== this.last.sender;
    const step = isNew ? 2 ** 24 : ahead(this.last.seq, packet.seq);
    if (sender === 0 || packet.coding !== 0) throw within("its header is not one that this client knows", "Packet", "invalid");
    if (step === 0 || this.retired.includes(sender)) return [];
    const shift = BigInt(Math.min(step, 64));
    const missed = BigInt.asUintN(63, ~((~this.last.missed << shift) | (1n << (shift - 1n))));
    const seq = this.seq + step;
    let changes: Map<number, PkHeld<T> | null>;
    try {
      if (back > 0 && (missed >> BigInt(back - 1)) & 1n) fail("invalid", "it is based on a packet that has not been applied");
      changes = this.readEntries(packet.data, seq, back, isNew);
    } catch (error) {
      throw within(error, "Packet", "invalid");
    }
    const events: PkEvent<K, T>[] = [];
    this.tick = tick;
    if (isNew) {
      for (const slot of [...this.slots.keys()].sort((a, b) => a - b)) this.apply(slot, null, events);
      this.retired = [...this.retired.slice(-15), this.last.sender];
    }
    this.last = { sender, seq: packet.seq, missed };
    this.seq = seq;
    for (const [slot, held] of changes) this.apply(slot, held, events);
    return events;
  }

  /** Returns the acknowledgement of the last 64 packets. */
  ack(): { sender: number; seq: number; missed: bigint } {
    return { ...this.last };
  }

  private readEntries(data: Uint8Array, seq: number, back: number, isNew: boolean): Map<number, PkHeld<T> | null> {
    const { codes } = this;
    const root = placeOf(codes.shapes[0]);
    const leads = new PkLeads(data);
    const changes = new Map<number, PkHeld<T> | null>();
    const added = new Set<string>();
    let total = isNew ? 0 : this.slots.size;
    for (let left = getCount(leads, 2 ** 24 - 2), slot = -1; left > 0; left--) {
      slot += 1 + getCount(leads, 2 ** 24 - 2 - slot);
      const old = isNew ? undefined : this.slots.get(slot);
      const isPatch = !leads.bool();
      if (!isPatch && leads.bool()) {
        if (old) total--;
        changes.set(slot, null);
        continue;
      }
      const all = old?.states ?? [];
      const settled = all.filter((held) => held.seq <= seq - (back || 63)).length;
      const state = isPatch ? patchPlace(codes, leads.r, root, back > 0 ? all[settled - 1]?.state : fail("invalid", "a patch has no base")) : getPlace(codes, leads.r, root);
      leads.passBody();
      const held = { identity: identity(keyOf(codes, root, state)), entity: valueOf(codes, state, this.read), states: [...all.slice(Math.max(settled - 1, 0)), { seq, state }] };
      const taken = old ? old.identity !== held.identity : added.has(held.identity) || (!isNew && this.identities.has(held.identity));
      if (taken || this.keyOf(held.entity) === undefined) fail("invalid", "an entity is nil, or takes the slot or the key of another");
      if (!old) total++;
      added.add(held.identity);
      changes.set(slot, held);
    }
    if (leads.held !== 0) fail("invalid", "unused bits are not zero");
    finish(leads.r);
    return total <= this.maxEntities ? changes : fail("limit", "there would be too many entities");
  }

  private apply(slot: number, held: PkHeld<T> | null, events: PkEvent<K, T>[]): void {
    const old = this.slots.get(slot);
    const shown = held ?? old;
    const key = shown && this.keyOf(shown.entity);
    if (!shown || key === undefined) return;
    if (held) {
      this.slots.set(slot, held);
      this.identities.add(held.identity);
      this.entities.set(key, held.entity);
    } else {
      this.slots.delete(slot);
      this.identities.delete(shown.identity);
      this.entities.delete(key);
    }
    events.push({ change: !held ? "removed" : old ? "changed" : "added", key, entity: shown.entity, tick: this.tick });
  }
}

import { getCount, getPlace, identity, keyOf, patchPlace, placeOf, putPlace } from "./codes.js";
import type { PkCodes, PkShape, PkSlot } from "./codes.js";
import { PkInput, fail, finish, fromMessage, toMessage, within } from "./wire.js";

// Returns the value of a state, and refuses a state that no sender could have had.
function valueOf<T>(codes: PkCodes, state: PkSlot, read: (r: PkInput) => T): T {
  const message = toMessage("", state, (w) => putPlace(codes, w, placeOf(codes.shapes[0]), state));
  return fromMessage("", message, read);
}

// Returns how many numbers of 24 bits come after earlier, up to later. It is 0 if later is not the later.
function ahead(earlier: number, later: number): number {
  const distance = (later - earlier) & 0xffffff;
  return distance < 0x800000 ? distance : 0;
}

/** Turns the updates of one sender into states. */
export class PkSnapshots<T> {
  private readonly codes: PkCodes;
  private readonly read: (r: PkInput) => T;
  // The states that may still be a baseline, oldest first. whole is the data of a state that came whole.
  private states: { seq: number; state: PkSlot; whole: string }[] = [];

  constructor(shapes: PkShape[], read: (r: PkInput) => T) {
    this.codes = { shapes, inDelta: true };
    this.read = read;
  }

  /** Returns the state, which is the caller's, or undefined if the update is late. After an error, all is as it was. */
  receive({ seq, back, data }: { seq: number; back: number; data: Uint8Array }): T | undefined {
    const isWhole = back === 0;
    const whole = isWhole ? `[${data.join()}]` : "";
    // A sender makes one update for each number, so a different update is from a new sender.
    const restarted = isWhole && this.states.some((held) => held.seq === seq && held.whole !== whole);
    const isLate = this.states.length > 0 && ahead(this.ack().seq, seq) === 0;
    if (isLate && !restarted) return undefined;

    const baseline = isWhole ? 0 : this.states.findIndex((held) => ahead(held.seq, seq) === back);
    try {
      if (baseline < 0) fail("invalid", "the base of the delta is unknown");
      const state = this.decode(data, isWhole, this.states[baseline]?.state ?? null);
      const value = valueOf(this.codes, state, this.read);
      // The sender never goes back to an earlier baseline, or to one that is 64 behind.
      const kept = restarted ? [] : this.states.slice(baseline).filter((held) => ahead(held.seq, seq) < 64);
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

  private decode(data: Uint8Array, isWhole: boolean, baseline: PkSlot): PkSlot {
    const { codes } = this;
    const root = placeOf(codes.shapes[0]);
    const r = new PkInput(data);
    codes.inDelta = !isWhole;
    // A delta starts with a bit for any change, and then a bit for a whole value in place of a patch.
    const hasChanged = isWhole || r.bool();
    let state = baseline;
    if (hasChanged) {
      const isPatch = !isWhole && !r.bool();
      state = isPatch ? patchPlace(codes, r, root, baseline) : getPlace(codes, r, root);
    }
    finish(r);
    return state;
  }
}

/** One change to a world. For a removal, entity is the last state. */
export interface PkEvent<K, T> {
  change: "added" | "changed" | "removed";
  key: K;
  entity: T;
  /** The server's tick when it sent the change. */
  tick: number;
}

// The fields of a world's packet.
export interface PkWorldPacket {
  sender: number;
  seq: number;
  back: number;
  coding: number;
  tick: number;
  data: Uint8Array;
}

// An entity as one packet left it.
export interface PkHeldState {
  seq: number;
  state: PkSlot;
}

export interface PkHeld<T> {
  identity: string; // of its key, as the key was sent
  entity: T;
  states: PkHeldState[]; // that may still be the baseline of a patch, oldest first
}

// The bits that lead each entity, which fill what earlier entities left of their flag bytes.
export class PkLeads {
  readonly r: PkInput;
  held = 0;
  spare = 0; // how many bits held has

  constructor(data: Uint8Array) {
    this.r = new PkInput(data);
  }

  bool(): boolean {
    if (this.spare === 0) {
      this.held = this.r.uint8();
      this.spare = 8;
    }
    const bit = this.held & 1;
    this.held >>= 1;
    this.spare--;
    return bit > 0;
  }

  // Takes over the unused flag bits of the entity that has just been read, unless there are enough.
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
  /** The entities by key. Each change puts a new object here, and no patch depends on that object. */
  readonly entities: Map<K, T> = new Map();
  /** The server's tick as of the newest packet. */
  tick = 0;
  /**
   * Called once each packet has been applied in full, even if it changed nothing, with the server's tick.
   * That is the moment to take a sample for interpolation. On a connection it follows the packet's events.
   */
  onApplied: ((tick: number) => void) | undefined = undefined;
  protected readonly codes: PkCodes;
  private readonly read: (r: PkInput) => T;
  private readonly keyOf: (entity: T) => K | undefined;
  private readonly maxEntities: number;
  private last = { sender: 0, seq: 0, missed: 0n };
  protected seq = 0; // advances as last.seq does, but never wraps
  protected slots: Map<number, PkHeld<T>> = new Map();
  private identities = new Set<string>();
  private retired: number[] = []; // the last few senders, whose late packets are ignored
  private excused = 0; // packets in a row that passed maxEntities after a loss

  constructor(shapes: PkShape[], read: (r: PkInput) => T, entityKey: (entity: T) => K | undefined, maxEntities: number) {
    this.codes = { shapes, inDelta: true };
    this.read = read;
    this.keyOf = entityKey;
    this.maxEntities = maxEntities;
  }

  /** Applies a packet unless it is late, and returns what it changed. If the packet is refused, all is as it was. */
  receive(packet: PkWorldPacket): PkEvent<K, T>[] {
    return this.deliver(packet, () => undefined);
  }

  /** Receives a packet, and calls acknowledge, then handler with each change, and then onApplied. */
  deliver(packet: PkWorldPacket, acknowledge: () => void, handler?: (event: PkEvent<K, T>) => void): PkEvent<K, T>[] {
    const events = this.applyPacket(packet);
    acknowledge();
    if (!events) return [];
    for (const event of events) handler?.(event);
    this.onApplied?.(packet.tick);
    return events;
  }

  /** Returns the acknowledgement of the last 64 packets. */
  ack(): { sender: number; seq: number; missed: bigint } {
    return { ...this.last };
  }

  // Returns undefined for a packet that is ignored.
  protected applyPacket(packet: PkWorldPacket): PkEvent<K, T>[] | undefined {
    const { sender, back } = packet;
    if (sender === 0 || packet.coding !== 0) throw within("its header is not one that this client knows", "Packet", "invalid");
    const isNewSender = sender !== this.last.sender;
    const step = isNewSender ? 2 ** 24 : ahead(this.last.seq, packet.seq);
    // A sender that starts again, as in another world, takes the next number.
    const isPredecessor = isNewSender && this.last.sender !== 0 && (this.last.sender - sender) >>> 0 <= 255;
    if (step === 0 || isPredecessor || this.retired.includes(sender)) return undefined;

    const shift = BigInt(Math.min(step, 64));
    const applied = (~this.last.missed << shift) | (1n << (shift - 1n));
    const missed = BigInt.asUintN(63, ~applied);
    const seq = this.seq + step;
    let changes: Map<number, PkHeld<T> | null>;
    try {
      if (back > 0 && (missed >> BigInt(back - 1)) & 1n) fail("invalid", "it is based on a packet that has not been applied");
      const leads = new PkLeads(packet.data);
      changes = this.readEntries(leads, seq, back, isNewSender);
      if (leads.held !== 0) fail("invalid", "unused bits are not zero");
      finish(leads.r);
      if (!this.hasRoomFor(changes, packet, missed)) return undefined;
    } catch (error) {
      throw within(error, "Packet", "invalid");
    }

    const events: PkEvent<K, T>[] = [];
    this.tick = packet.tick;
    if (isNewSender) {
      const oldSlots = [...this.slots.keys()].sort((a, b) => a - b);
      for (const slot of oldSlots) this.apply(slot, null, events);
      this.retired = [...this.retired.slice(-15), this.last.sender];
    }
    this.last = { sender, seq: packet.seq, missed };
    this.seq = seq;
    this.excused = 0;
    for (const [slot, held] of changes) this.apply(slot, held, events);
    return events;
  }

  // Returns the new state of each slot, or null for a removal. It changes nothing.
  protected readEntries(leads: PkLeads, seq: number, back: number, isNewSender: boolean): Map<number, PkHeld<T> | null> {
    const maxCount = 2 ** 24 - 2;
    const changes = new Map<number, PkHeld<T> | null>();
    const added = new Set<string>();
    let slot = -1;
    for (let left = getCount(leads, maxCount); left > 0; left--) {
      slot += 1 + getCount(leads, maxCount - slot);
      const patch = leads.bool() ? null : patchPlace;
      const isRemoval = !patch && leads.bool();
      changes.set(slot, isRemoval ? null : this.readEntity(leads, slot, patch, seq, back, isNewSender, added));
    }
    return changes;
  }

  // Reads a body with patch, or a whole entity if that is null. added has the identities of the packet's earlier entities.
  protected readEntity(leads: PkLeads, slot: number, patch: typeof patchPlace | null, seq: number, back: number, isNewSender: boolean, added: Set<string>): PkHeld<T> {
    const { codes } = this;
    const root = placeOf(codes.shapes[0]);
    const old = isNewSender ? undefined : this.slots.get(slot);
    const states = old?.states ?? [];
    // No later packet has an older baseline than this packet, or a baseline more than 63 behind.
    const baseline = states.filter((held) => held.seq <= seq - (back || 63)).length - 1;
    if (patch && (back === 0 || baseline < 0)) fail("invalid", "a patch has no base");
    const state = patch ? patch(codes, leads.r, root, states[baseline]?.state) : getPlace(codes, leads.r, root);
    leads.passBody();

    const key = identity(keyOf(codes, root, state));
    const entity = valueOf(codes, state, this.read);
    const keyIsInUse = added.has(key) || (!isNewSender && this.identities.has(key));
    const collides = old ? old.identity !== key : keyIsInUse;
    if (collides || this.keyOf(entity) === undefined) fail("invalid", "an entity is nil, or takes the slot or the key of another");
    added.add(key);
    return { identity: key, entity, states: [...states.slice(Math.max(baseline, 0)), { seq, state }] };
  }

  // Refuses a packet that would pass maxEntities, unless a lost removal may be to blame. A server of an
  // earlier release adds entities while that can happen. If this packet counts as lost too, it sends both again.
  private hasRoomFor(changes: Map<number, PkHeld<T> | null>, packet: PkWorldPacket, missed: bigint): boolean {
    const isNewSender = packet.sender !== this.last.sender;
    let added = 0;
    let kept = isNewSender ? 0 : this.slots.size;
    for (const [slot, held] of changes) {
      const isHeld = !isNewSender && this.slots.has(slot);
      if (held && !isHeld) added++;
      if (!held && isHeld) kept--;
    }
    if (kept + added <= this.maxEntities) return true;

    const unreported = packet.back > 0 ? packet.back - 1 : Math.min(Math.max(packet.seq - 1, 0), 63);
    const hasUnreportedLoss = BigInt.asUintN(unreported, missed) !== 0n;
    const maxExcused = 128;
    if (added > this.maxEntities || !hasUnreportedLoss || this.excused === maxExcused) fail("limit", "there would be too many entities");
    this.excused++;
    return false;
  }

  private apply(slot: number, held: PkHeld<T> | null, events: PkEvent<K, T>[]): void {
    const old = this.slots.get(slot);
    const shown = held ?? old;
    const key = shown && this.keyOf(shown.entity);
    if (!shown || key === undefined) return; // the removal is a repeat, or its entity never arrived
    let change: PkEvent<K, T>["change"] = "removed";
    if (held) {
      change = old ? "changed" : "added";
      this.slots.set(slot, held);
      this.identities.add(held.identity);
      this.entities.set(key, held.entity);
    } else {
      this.slots.delete(slot);
      this.identities.delete(shown.identity);
      this.entities.delete(key);
    }
    events.push({ change, key, entity: shown.entity, tick: this.tick });
  }
}

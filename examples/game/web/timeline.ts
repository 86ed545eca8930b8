import type { Player } from "./game.pk.js";

const tickLength = 50; // milliseconds

// The picture stays this many ticks behind the newest packet, so that a late packet causes no stutter.
const delay = 2.5;

// A player who covers more than this in a tick has jumped, and does not glide.
const jumpDistance = 60;

interface Sample {
  tick: number;
  players: Map<number, Player>;
}

/** Holds the last few states of a world, and gives the state at a moment between two of them. */
export class Timeline {
  private samples: Sample[] = []; // oldest first
  private shownTick = 0; // with a fraction

  /** Records a world, once a whole packet has been applied to it. */
  record(tick: number, players: Map<number, Player>): void {
    // A change puts a new object in the world's map, so a shallow copy is enough.
    this.samples.push({ tick, players: new Map(players) });
    // A hidden tab draws nothing, and so never uses up its samples.
    if (this.samples.length > 32) this.samples.shift();
  }

  /** Forgets all samples. Call it when the ticks start to come from another world. */
  clear(): void {
    this.samples = [];
  }

  /** Moves on by some milliseconds, and returns the players as they were at that moment. */
  advance(elapsed: number): Player[] {
    const newest = this.samples.at(-1);
    if (!newest) return [];

    // The picture runs by the page's own clock, and is pulled gently towards the server's clock.
    this.shownTick += elapsed / tickLength;
    const error = newest.tick - delay - this.shownTick;
    const isFarOff = Math.abs(error) > 4 * delay;
    this.shownTick += isFarOff ? error : error * Math.min(elapsed / 500, 1);
    this.shownTick = Math.min(this.shownTick, newest.tick);

    const next = this.samples.findIndex(({ tick }) => tick >= this.shownTick);
    const after = this.samples[next] ?? newest;
    const before = this.samples[next - 1] ?? after;
    const ticks = after.tick - before.tick;
    const part = ticks > 0 ? (this.shownTick - before.tick) / ticks : 1;

    return Array.from(after.players.values(), (player) => {
      const from = before.players.get(player.id)?.at ?? player.at;
      const dx = player.at.x - from.x;
      const dy = player.at.y - from.y;
      if (Math.hypot(dx, dy) > jumpDistance * ticks) return player;
      return { ...player, at: { x: from.x + part * dx, y: from.y + part * dy } };
    });
  }
}

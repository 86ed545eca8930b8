// What a tab remembers. It survives a reload, so that even then no line is lost and no ghost is left.

import type { Line } from "./game.pk.js";

interface Saved {
  name: string;
  token: string; // a bigint, which JSON cannot hold
  unsent: Line[]; // the lines that the server has not confirmed, oldest first
  draft: string;
}

export const saved: Saved = { name: "", token: "0", unsent: [], draft: "" };

try {
  Object.assign(saved, JSON.parse(sessionStorage.getItem("game") ?? "{}"));
} catch {
  // A browser that blocks cookies refuses storage too. The game then forgets at a reload.
}

/** Stores the changes that have been made to saved. */
export function save(): void {
  try {
    sessionStorage.setItem("game", JSON.stringify(saved));
  } catch {
    // As above.
  }
}

/** Makes this tab a new player, unless it has played under the name already. */
export function takeName(name: string): void {
  if (name === saved.name) return;
  saved.name = name;
  saved.token = String(crypto.getRandomValues(new BigUint64Array(1))[0]);
  save();
}

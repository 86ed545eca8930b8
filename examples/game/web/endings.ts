// Says why a connection has ended, and claims no more than the page can know.

import { PkError } from "./game.pk.js";
import type { Connection, PkEnding } from "./game.pk.js";

/** How many milliseconds the server waits for a silent page, and the page for a silent server. */
export const idleTimeout = 10_000;

export interface Explanation {
  text: string;
  /** Set if rejoining would not help. */
  isFinal?: boolean;
}

// A browser stops a page's timers while the tab is frozen or the device sleeps. The
// server then drops the page, and to the page it looks as if the server had gone silent.
// Date is the clock here, since performance.now stands still during sleep on some systems.
let lastAwake = Date.now();
let lastPause = { length: 0, end: 0 };

/** Records that the page is running. */
export function noteAwake(): void {
  const now = Date.now();
  // The server's wait starts at the page's last message, which is a little before the pause.
  if (now - lastAwake > 0.9 * idleTimeout) lastPause = { length: now - lastAwake, end: now };
  lastAwake = now;
}

setInterval(noteAwake, 500);

/** Explains the end of a connection that was open. */
export function explainEnding(connection: Connection, { reason, error }: PkEnding): Explanation {
  noteAwake();
  if (reason === "you have joined from somewhere else") return { text: "You have joined in another tab. Reload to play here.", isFinal: true };
  if (reason !== "") return { text: `Disconnected: ${reason}.` };

  const hasJustWoken = Date.now() - lastPause.end < idleTimeout / 2;
  if (hasJustWoken) return { text: `This page was paused for ${Math.round(lastPause.length / 1000)} s, and lost its connection.` };

  // The server may give up a moment before the page does.
  if (connection.stats.silence > 0.8 * idleTimeout) return { text: "The signal was lost." };
  if (!error) return { text: "The server closed the connection." };
  return { text: error.kind === "closed" ? "The connection was cut." : `The connection failed: ${error.message}.` };
}

/** Explains a failure to connect. */
export function explainFailure(error: unknown): Explanation {
  if (error instanceof PkError && error.kind === "mismatch") return { text: "The game has changed. Reload the page.", isFinal: true };
  return { text: navigator.onLine ? "The server cannot be reached." : "This device is offline." };
}

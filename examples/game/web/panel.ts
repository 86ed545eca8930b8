// The figures of a connection, and the buttons that act on it.

import { note } from "./chat.js";
import { paints } from "./field.js";
import { Color, PkError, Zone, callBuy } from "./game.pk.js";
import type { Connection, Player } from "./game.pk.js";
import { element, isolated, show } from "./page.js";

const roomForNames = 24; // characters
const swatches = { gold: Color.Gold, rose: Color.Rose, lime: Color.Lime };

/** Measures what one connection receives, and what the same changes would take as JSON. */
export class Meter {
  private readonly connection: Connection;
  private since = performance.now();
  private bytesBefore = 0;
  private jsonBytes = 0;
  private hasModel = false;
  private rateWithoutModel = ""; // the last that was shown

  constructor(connection: Connection) {
    this.connection = connection;
  }

  countAsJson(change: Player | number): void {
    this.jsonBytes += JSON.stringify(change).length + 1;
  }

  /** Notes that the server has begun to use what it has learned. */
  noteModel(): void {
    this.hasModel = true;
  }

  /** Shows the rates since they were last shown, if that was a second ago. */
  showRates(): void {
    const { stats } = this.connection;
    const seconds = (performance.now() - this.since) / 1000;
    if (seconds < 1) return;
    const rate = (bytes: number): string => `${(bytes / seconds / 1000).toFixed(1)} kB/s`;
    const received = rate(stats.bytesReceived - this.bytesBefore);
    if (!this.hasModel) this.rateWithoutModel = received;
    const comparison = this.rateWithoutModel && `; ${this.rateWithoutModel} before`;
    show("rate", received);
    show("model", this.hasModel ? `in use${comparison}` : "being learned");
    show("json", rate(this.jsonBytes));
    show("ping", `${Math.round(stats.roundTrip)} ms`);
    this.since = performance.now();
    this.bytesBefore = stats.bytesReceived;
    this.jsonBytes = 0;
  }
}

/** Shows who is in sight, and what the client's own player can do. */
export function showPlayers(connection: Connection, players: Map<number, Player>, own: Player): void {
  show("seen", String(players.size));
  showPeople([...players.values()].filter(({ name }) => name !== "").sort((a, b) => a.id - b.id));
  show("coins", own.coins === 1 ? "1 coin" : `${own.coins} coins`);

  const isInCave = own.zone === Zone.Cave;
  show("travel", isInCave ? "To the meadow" : "To the cave");
  element("travel").onclick = (): void => void connection.send("travel", { to: isInCave ? Zone.Meadow : Zone.Cave });
  for (const [name, color] of Object.entries(swatches)) element(name).onclick = (): void => void buy(connection, name, color);
  element<HTMLFieldSetElement>("actions").disabled = false;
}

async function buy(connection: Connection, name: string, color: Color): Promise<void> {
  try {
    const { paid } = await callBuy(connection, { color });
    note(`You have bought ${name} for ${paid} coins.`);
  } catch (error) {
    // After any other failure, the order may have arrived or not.
    const isRefusal = error instanceof PkError && error.code === "refused";
    note(isRefusal ? error.detail : "The shop did not answer. Your dot will show whether the order arrived.");
  }
}

/** Removes the figures, which are no longer true, and disables the buttons. */
export function clearPanel(): void {
  for (const id of ["rate", "json", "ping", "seen", "model", "people"]) show(id, "–");
  element<HTMLFieldSetElement>("actions").disabled = true;
}

// Lists as many names as fit, and counts the rest.
function showPeople(people: Player[]): void {
  const parts: (HTMLElement | string)[] = [];
  let used = 0;
  for (const [i, { name }] of people.entries()) {
    const separator = i > 0 ? ", " : "";
    used += separator.length + name.length;
    if (i > 0 && used > roomForNames) {
      parts.push(` +${people.length - i}`);
      break;
    }
    parts.push(separator, isolated(name));
  }
  element("people").replaceChildren(...parts);
}

for (const [id, color] of Object.entries(swatches)) element(id).style.background = paints[color] ?? "";

// After a click, Enter should open the chat, and not press the button again.
element("actions").addEventListener("click", (event) => {
  const isByPointer = event.detail > 0;
  if (isByPointer && event.target instanceof HTMLElement) event.target.blur();
});

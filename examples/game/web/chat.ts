// The chat box. A typed line stays in saved.unsent, and on the screen, until the server confirms it.

import type { Chat, Connection } from "./game.pk.js";
import { element, isolated, show } from "./page.js";
import { save, saved } from "./saved.js";

// A unit of UTF-16 takes at most three bytes of UTF-8, so this always fits the protocol's 600 bytes.
const maxLength = 200;
const maxRows = 200;

const input = element<HTMLInputElement>("line");
const scroller = element("lines");
let connection: Connection | undefined;
let heard = 0;
let followsEnd = true;
let lastScrollTop = 0;

/** Returns the serial of the last line that has arrived. */
export function lastHeard(): number {
  return heard;
}

/** Moves the chat to a connection that has just been welcomed, and resends what may have been lost. */
export function attachChat(welcomed: Connection, isResumed: boolean): void {
  connection = welcomed;
  // A server that does not know the player may have restarted, and then counts from 1 again.
  if (!isResumed) heard = 0;
  connection.on("chat", showChat);
  connection.on("posted", onPosted);
  sendOldest();
}

/** Adds a remark of the game's own to the log. */
export function note(text: string): void {
  const row = document.createElement("div");
  row.className = "note";
  row.textContent = text;
  addRow(row);
}

// Only one line is under way at a time, so the page never outruns the server's pace.
function sendOldest(): void {
  const oldest = saved.unsent[0];
  if (oldest) connection?.send("line", oldest);
}

function onPosted(id: number): void {
  if (saved.unsent[0]?.id !== id) return;
  saved.unsent.shift();
  save();
  showUnsent();
  sendOldest();
}

function showChat({ serial, from, text }: Chat): void {
  heard = serial;
  const row = document.createElement("div");
  row.append(isolated(from), " ", text);
  addRow(row);
}

function addRow(row: HTMLElement): void {
  const log = element("log");
  keepingScroll(() => log.append(row));
  // Old rows stay while the player is reading them, within reason.
  const limit = isFollowing() ? maxRows : 10 * maxRows;
  while (log.children.length > limit) log.firstElementChild?.remove();
}

function showUnsent(): void {
  const rows = saved.unsent.map(({ text }) => {
    const row = document.createElement("div");
    row.append("Sending: ", isolated(text));
    return row;
  });
  keepingScroll(() => element("unsent").replaceChildren(...rows));
}

// Reports whether the newest line should stay in view. Only scrolling back ends that, and not a box that shrinks.
function isFollowing(): boolean {
  const isNearEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
  if (isNearEnd) followsEnd = true;
  else if (scroller.scrollTop < lastScrollTop) followsEnd = false;
  lastScrollTop = scroller.scrollTop;
  return followsEnd;
}

// Makes a change, and follows the newest line unless the player has scrolled back.
function keepingScroll(change: () => void): void {
  const wasFollowing = isFollowing();
  change();
  if (wasFollowing) scrollToEnd();
}

function scrollToEnd(): void {
  scroller.scrollTop = scroller.scrollHeight;
  lastScrollTop = scroller.scrollTop;
}

function excess(): number {
  return input.value.trim().length - maxLength;
}

function onEdit(): void {
  saved.draft = input.value;
  save();
  show("warning", excess() > 0 ? `This line is too long to send: ${maxLength + excess()} of ${maxLength} characters.` : "");
}

element("talk").addEventListener("submit", (event) => {
  event.preventDefault();
  if (excess() > 0) return;
  const text = input.value.trim();
  if (text !== "") {
    const id = 1 + Math.floor(Math.random() * (2 ** 32 - 1));
    saved.unsent.push({ id, text });
    if (saved.unsent.length === 1) sendOldest();
    showUnsent();
    scrollToEnd();
  }
  input.value = "";
  onEdit();
  leaveBox();
});

// Gives the keys back to the steering.
function leaveBox(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const hasOwnEnter = event.target instanceof HTMLInputElement || event.target instanceof HTMLButtonElement;
  if (event.key === "Escape") {
    leaveBox();
  } else if (event.key === "Enter" && !hasOwnEnter) {
    event.preventDefault();
    input.focus();
  }
});

new ResizeObserver(() => keepingScroll(() => undefined)).observe(scroller);
input.addEventListener("input", onEdit);
input.value = saved.draft;
onEdit();
showUnsent();

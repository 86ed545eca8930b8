import { follow, draw } from "./field.js";
import { connect, receivePlayers, webSocket } from "./game.pk.js";
import type { Chat, Connection, Move, Player } from "./game.pk.js";

const element = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
const say = (id: string, text: string): void => void (element(id).textContent = text);
const line = element<HTMLInputElement>("line");
const keys = new Set<string>();
let pointer: Move | undefined;
let connection: Connection | undefined;

function steering(): Move {
  const held = (...codes: string[]): number => Number(codes.some((code) => keys.has(code)));
  return pointer ?? { x: held("ArrowRight", "KeyD") - held("ArrowLeft", "KeyA"), y: held("ArrowDown", "KeyS") - held("ArrowUp", "KeyW") };
}

function showChat({ from, text }: Chat): void {
  const [log, row, name] = [element("log"), document.createElement("div"), document.createElement("bdi")];
  name.textContent = from;
  row.append(name, text);
  log.append(row);
  if (log.children.length > 100) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

// Plays until the connection ends.
async function play(name: string): Promise<void> {
  const c = (connection = await connect(webSocket(new URL("/play", location.href.replace("http", "ws")))));
  const last = { at: performance.now(), received: 0, json: 0 };
  const players = receivePlayers(c, ({ change, key, entity }) => {
    last.json += JSON.stringify(change === "removed" ? key : entity).length + 1;
  }).entities;
  c.on("welcome", ({ id }) => follow(players, id));
  c.on("chat", showChat);
  c.send("join", { name });
  say("status", "Steer with the arrows, or the pointer.");

  const moving = setInterval(() => c.send("move", steering()) && c.flush(), 50);
  const counting = setInterval(() => {
    const rate = (bytes: number): string => `${Math.round((1000 * bytes) / (performance.now() - last.at)).toLocaleString("en")} B/s`;
    say("rate", rate(c.stats.bytesReceived - last.received));
    say("json", rate(last.json));
    say("ping", `${c.stats.roundTrip.toFixed(1)} ms`);
    say("seen", String(players.size));
    say("people", [...players.values()].flatMap((p: Player) => p.name || []).slice(0, 4).join(", "));
    Object.assign(last, { at: performance.now(), received: c.stats.bytesReceived, json: 0 });
  }, 1000);
  await c.closed;
  clearInterval(moving);
  clearInterval(counting);
}

element("login").addEventListener("submit", async (event) => {
  event.preventDefault();
  element("login").hidden = true;
  element("panel").hidden = element("talk").hidden = false;
  for (;;) {
    const failure: unknown = await play(element<HTMLInputElement>("name").value).catch((error: unknown) => error);
    const isStale = failure instanceof Error && "kind" in failure && failure.kind === "mismatch";
    say("status", isStale ? "The game has changed. Reload the page." : "The server has stopped. Trying to rejoin…");
    for (const id of ["rate", "json", "ping"]) say(id, "–");
    await new Promise((resume) => setTimeout(resume, 1000));
  }
});

element("talk").addEventListener("submit", (event) => {
  event.preventDefault();
  if (line.value === "" || connection?.send("chat", { from: "", text: line.value })) line.value = "";
  line.blur();
});

addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement || event.target instanceof HTMLButtonElement) return;
  keys.add(event.code);
  if (event.key !== "Enter") return;
  event.preventDefault();
  line.focus();
});
addEventListener("keyup", ({ code }) => keys.delete(code));
addEventListener("blur", () => keys.clear());
for (const kind of ["pointerdown", "pointermove", "pointerup"] as const) {
  element("field").addEventListener(kind, ({ buttons, x, y }) => {
    const reach = Math.max(Math.hypot(x - innerWidth / 2, y - innerHeight / 2), 100);
    pointer = buttons ? { x: (x - innerWidth / 2) / reach, y: (y - innerHeight / 2) / reach } : undefined;
  });
}
draw(element("field"));

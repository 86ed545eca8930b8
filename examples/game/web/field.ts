// Draws the world, with the player's own dot in the middle.

import { Color, Zone } from "./game.pk.js";
import type { Player } from "./game.pk.js";
import { element } from "./page.js";
import { Timeline } from "./timeline.js";

const fieldSize = 2048;
const gridStep = 128;
const widestView = 1500; // from one corner of the canvas to the other, which the server's sight covers
const leastScale = 0.55; // A small screen shows less of the field, so that the dots stay large enough.

export const paints: Record<Color, string> = { [Color.White]: "#ffffff", [Color.Gold]: "#ffd166", [Color.Rose]: "#ff7aa2", [Color.Lime]: "#a3e635" };

const meadow = { ground: "#10151f", grid: "#232e42", firstHue: 170 };
const cave = { ground: "#1c1210", grid: "#3a2620", firstHue: 330 };

const canvas = element<HTMLCanvasElement>("field");
const timeline = new Timeline();
let self: Player | undefined; // as of the newest state
let isRestarting = false;

/** Adds a state of the world to the picture. own is the client's player, in that state. */
export function record(tick: number, players: Map<number, Player>, own: Player): void {
  if (isRestarting || own.zone !== self?.zone) timeline.clear();
  isRestarting = false;
  self = own;
  timeline.record(tick, players);
}

/** Makes the next state start a new picture. The old picture stays until then. */
export function restart(): void {
  isRestarting = true;
}

function paint(pen: CanvasRenderingContext2D, players: Player[]): void {
  const width = canvas.clientWidth;
  const height = canvas.clientHeight;
  const scale = Math.max(Math.hypot(width, height) / widestView, leastScale);
  const own = players.find(({ id }) => id === self?.id);
  const eye = own?.at ?? { x: fieldSize / 2, y: fieldSize / 2 };
  const look = own?.zone === Zone.Cave ? cave : meadow;

  pen.resetTransform();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = look.ground;
  pen.fillRect(0, 0, width, height);
  pen.translate(width / 2, height / 2);
  pen.scale(scale, scale);
  pen.translate(-eye.x, -eye.y);

  pen.fillStyle = look.grid;
  for (let at = 0; at <= fieldSize; at += gridStep) {
    pen.fillRect(at, 0, 2, fieldSize);
    pen.fillRect(0, at, fieldSize, 2);
  }

  const disc = ({ at }: Player, radius: number): void => {
    pen.beginPath();
    pen.arc(at.x, at.y, radius, 0, 2 * Math.PI);
  };
  for (const bot of players.filter(({ name }) => name === "")) {
    pen.fillStyle = `hsl(${look.firstHue + ((bot.id * 37) % 90)} 50% 50%)`;
    disc(bot, 8);
    pen.fill();
  }

  // People come last, so that no bot hides a name. Names keep their size on any screen.
  pen.font = `${14 / scale}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.lineWidth = 2;
  for (const person of players.filter(({ name }) => name !== "")) {
    pen.fillStyle = paints[person.color] ?? "#ffffff";
    pen.strokeStyle = pen.fillStyle;
    disc(person, 14);
    pen.fill();
    pen.fillText(person.name, person.at.x, person.at.y - 28);
    if (person !== own) continue;
    disc(person, 20);
    pen.stroke();
  }
}

function drawFrame(before: number, now: number): void {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  if (pen) paint(pen, timeline.advance(now - before));
  requestAnimationFrame((next) => drawFrame(now, next));
}

requestAnimationFrame((now) => drawFrame(now, now));

import type { PkVector2, Player } from "./game.pk.js";

const size = 2048;
const view = 1500; // from one corner of the canvas to the other, which the server's sight covers
const shown = new Map<number, PkVector2>();
let players = new Map<number, Player>();
let self = 0;

/** Makes the canvas show a world, from the place of one of its players. */
export function follow(world: Map<number, Player>, id: number): void {
  [players, self] = [world, id];
  shown.clear();
}

// States come 20 times a second, so each frame closes a part of the gap to the last one.
function glide(elapsed: number): void {
  const part = 1 - Math.exp(-elapsed / 90);
  for (const id of shown.keys()) if (!players.has(id)) shown.delete(id);
  for (const { id, at } of players.values()) {
    const { x, y } = shown.get(id) ?? at;
    shown.set(id, { x: x + part * (at.x - x), y: y + part * (at.y - y) });
  }
}

function paint(pen: CanvasRenderingContext2D): void {
  const { width, height } = pen.canvas;
  const scale = Math.hypot(width, height) / view;
  const eye = shown.get(self) ?? { x: size / 2, y: size / 2 };
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.setTransform(scale, 0, 0, scale, width / 2 - scale * eye.x, height / 2 - scale * eye.y);
  pen.fillStyle = "#232e42";
  for (let at = 0; at <= size; at += 128) {
    pen.fillRect(at, 0, 2, size);
    pen.fillRect(0, at, size, 2);
  }
  pen.font = "18px system-ui, sans-serif";
  pen.textAlign = "center";
  for (const [id, { x, y }] of shown) {
    const name = players.get(id)?.name ?? "";
    pen.fillStyle = id === self ? "#ffffff" : name ? "#ffd166" : `hsl(${170 + ((id * 37) % 110)} 55% 55%)`;
    pen.beginPath();
    pen.arc(x, y, name ? 14 : 8, 0, 2 * Math.PI);
    pen.fill();
    pen.fillText(name, x, y - 22);
  }
}

/** Draws on a canvas from now on. */
export function draw(canvas: HTMLCanvasElement, before = performance.now()): void {
  requestAnimationFrame((now) => {
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    glide(Math.max(now - before, 0));
    const pen = canvas.getContext("2d");
    if (pen) paint(pen);
    draw(canvas, now);
  });
}

// Turns keys, a mouse or a finger into the way that the player wants to go.

import type { Move } from "./game.pk.js";
import { element } from "./page.js";

// A pointer this many pixels from the dot asks for full speed.
const fullSpeedDistance = 80;

const field = element("field");
const keys = new Set<string>();
let pointer: { id: number; move: Move } | undefined;

/** Returns the move that the player asks for now. Keys come before the pointer. */
export function steering(): Move {
  const x = held("ArrowRight", "KeyD") - held("ArrowLeft", "KeyA");
  const y = held("ArrowDown", "KeyS") - held("ArrowUp", "KeyW");
  const usesKeys = x !== 0 || y !== 0;
  return pointer && !usesKeys ? pointer.move : { x, y };
}

function held(...codes: string[]): number {
  return codes.some((code) => keys.has(code)) ? 1 : 0;
}

function aim(event: PointerEvent): void {
  const box = field.getBoundingClientRect();
  const x = event.clientX - (box.left + box.width / 2);
  const y = event.clientY - (box.top + box.height / 2);
  const scale = Math.max(Math.hypot(x, y), fullSpeedDistance);
  pointer = { id: event.pointerId, move: { x: x / scale, y: y / scale } };
}

function releaseAll(): void {
  keys.clear();
  pointer = undefined;
}

field.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  // With the capture, the field hears of the release even over a box or outside the window.
  field.setPointerCapture(event.pointerId);
  aim(event);
});
field.addEventListener("pointermove", (event) => {
  if (event.pointerId === pointer?.id) aim(event);
});
for (const ending of ["pointerup", "pointercancel", "lostpointercapture"] as const) {
  field.addEventListener(ending, (event) => {
    if (event.pointerId === pointer?.id) pointer = undefined;
  });
}
// A long touch would open a menu, which would swallow the release.
field.addEventListener("contextmenu", (event) => event.preventDefault());

addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const isInChat = event.target instanceof HTMLInputElement || event.target === element("lines");
  // macOS reports no release of a key while Command is down.
  if (isShortcut) keys.clear();
  else if (!isInChat) keys.add(event.code);
});
addEventListener("keyup", (event) => keys.delete(event.code));

// A page that has lost the focus hears of no release.
addEventListener("blur", releaseAll);
document.addEventListener("visibilitychange", releaseAll);

// The browser's half of docs/bulk.md.
import { decodeLevel, type Level } from "./level.pk.js";

async function fetchLevel(url: string): Promise<Level> {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url} gave status ${response.status}`);
  const inflated = response.body.pipeThrough(new DecompressionStream("deflate-raw"));
  return decodeLevel(new Uint8Array(await new Response(inflated).arrayBuffer()));
}

export async function run(): Promise<string> {
  const { tiles } = await fetchLevel("/level.bin");
  return tiles.map((t) => `${Number(t.blocked)} ${t.ground} ${t.overlay} ${t.object} ${t.roof} ${t.trigger}\n`).join("");
}

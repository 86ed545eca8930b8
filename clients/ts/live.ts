// What a client must do against the live server, in Node and in a browser.
import { PkError, connect, decodeTree, encodeNote, encodeTree, receiveBoard, receiveMovers, shop } from "./live.pk.js";
import type { Note, PkTransport, Tree } from "./live.pk.js";

function same(got: unknown, want: unknown) {
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`want ${JSON.stringify(want)}, got ${JSON.stringify(got)}`);
}

async function until(what: string, holds: () => boolean) {
  for (const start = Date.now(); !holds(); await new Promise((resume) => setTimeout(resume, 5))) {
    if (Date.now() - start > 30000) throw new Error("timed out: " + what);
  }
}

async function failure(work: () => unknown): Promise<PkError> {
  try {
    await work();
  } catch (error) {
    if (error instanceof PkError) return error;
    throw error;
  }
  throw new Error("it did not fail");
}

export async function play(transport: () => PkTransport, hasDatagrams: boolean) {
  const c = await connect(transport(), { pingInterval: 20 });
  const notes: Note[] = [];
  const seen = { pulse: 0, boards: 0, added: 0, changed: 0, removed: 0 };
  c.on("note", (n) => notes.push(n));
  c.on("pulse", (n) => (seen.pulse = n.text.length));
  receiveBoard(c, ({ tick, scores, names }) => {
    same([scores, names.get("a")], [Array.from({ length: tick % 5 }, (_, i) => i * (tick % 100)), tick % 7]);
    scores.push(1); // which no later state may show
    seen.boards++;
  });
  receiveMovers(c, ({ change, key, entity, tick }) => {
    if (change !== "removed") same(entity, { id: key, at: { x: key, y: tick % 256 } });
    entity.at.x = 200;
    seen[change]++;
  });
  void c.closed.then(({ error }) => error && console.log(error.message));

  const sent = Array.from({ length: 300 }, (_, n) => ({ n, text: n === 0 ? "feed" : "é".repeat(n === 7 ? 100000 : n) }));
  for (const note of sent) c.send("note", note);
  await until("the notes", () => notes.length >= sent.length);
  same(notes, sent);
  await until("the path", () => c.stats.roundTrip > 0 && c.stats.datagrams === hasDatagrams);
  for (const size of [10, 5000]) await until("a pulse", () => c.send("pulse", { n: 0, text: "x".repeat(size) }) && seen.pulse === size);
  await until("the feeds", () => Math.min(seen.boards, seen.added, seen.changed, seen.removed) > 100);
  same((await failure(() => c.send("note", { n: -1, text: "" }))).path, "note.n");
  same(await c.close("bye ✓"), { reason: "" });
  same(c.send("note", { n: 0, text: "" }), false);

  const kicked = await connect(transport());
  kicked.on("note", (n) => notes.push(n));
  kicked.send("note", { n: 1, text: "kick" });
  same([await kicked.closed, notes.at(-1)?.text], [{ reason: "kicked ✓" }, "kick"]);

  await keepToThePipes(transport(), hasDatagrams);
  await endHonestly(transport);
}

async function keepToThePipes(transport: PkTransport, hasDatagrams: boolean) {
  const c = await connect(transport);
  const got: string[] = [];
  c.on("grant", (text) => got.push(text));
  c.on("note", (n) => got.push(n.text));
  c.on("pulse", (n) => got.push(n.text));
  // @ts-expect-error Only the server sends on this pipe.
  void (() => c.send("grant", ""));
  // @ts-expect-error Only a client sends on this pipe.
  void (() => c.on("wish", () => undefined));
  same((await failure(() => c.send("wish", "12345678"))).kind, "limit");
  c.send("wish", "1234567");
  await until("the grant", () => got.length === 1);

  if (!hasDatagrams) {
    for (const name of ["pulse", "note", "pulse", "note"] as const) c.send(name, { n: 0, text: name });
    await until("the echoes", () => got.length === 5);
    same(got, ["1234567", "pulse", "note", "pulse", "note"]);
  }

  // More than maxQueue and maxPacket together, in one task.
  for (let i = 0; i < 24; i++) {
    c.send("note", { n: i, text: "sink".repeat(25000) });
    c.flush();
  }
  await c.drain();
  same(transport.queued() < 64000, true);
  same(await c.close(), { reason: "" });
}

async function endHonestly(transport: () => PkTransport) {
  const cut = await connect(transport());
  cut.send("note", { n: 0, text: "cut" });
  same((await cut.closed).error?.kind, "closed");

  const unheard = await connect(transport());
  unheard.send("note", { n: 0, text: "kick" });
  unheard.send("note", { n: 0, text: "my save" });
  const { reason, error } = await unheard.closed;
  same([reason, error?.message], ["kicked ✓", 'the server closed the connection after 1 of 2 reliable messages: "kicked ✓"']);

  // The stream ends in the place of the close, as if the link had failed there.
  const real = transport();
  const unconfirmed = await connect({ ...real, sendFrame: (frame) => (frame[0] === 5 ? real.close(true) : real.sendFrame(frame)) });
  // An echo shows that the server has finished its handshake, which a reset could otherwise overtake.
  await new Promise((resume) => {
    unconfirmed.on("note", resume);
    unconfirmed.send("note", { n: 0, text: "echo" });
  });
  same((await unconfirmed.close()).error?.message, "the server did not confirm the close");
}

// Leaves a connection open, for its page to be closed.
export async function stay(transport: PkTransport, hasDatagrams = false) {
  const c = await connect(transport);
  let isEchoed = false;
  c.on("note", () => (isEchoed = true));
  c.send("note", { n: 0, text: "leaving" });
  await until("the echo", () => isEchoed && c.stats.datagrams === hasDatagrams);
}

export async function mismatch(transport: PkTransport) {
  const error = await failure(() => connect(transport));
  same([error.kind, error.message], ["mismatch", 'the pipe "pulse" carries a different type at the server']);
  same([error.mismatch?.reason, error.mismatch?.pipe], ["layoutDiffers", "pulse"]);
}

export async function call(url: string) {
  same(await shop(url).buy({ count: 3 }), { gold: 60 });
  const error = await failure(() => shop(url).buy({ count: 0 }));
  same([error.kind, error.code, error.detail], ["remote", "not_found", 'no "such" item\\\n<é>']);
  same((await failure(() => shop(url).stale({ count: 1 }))).kind, "mismatch");
  same((await failure(() => shop(url).buy({ count: 1 }, { maxReply: 3 }))).kind, "limit");
}

export async function refuse() {
  const loop: Tree = { children: [] };
  loop.children.push(loop);
  same((await failure(() => encodeTree(loop))).kind, "limit");
  same((await failure(() => decodeTree(new Uint8Array(100000).fill(1)))).kind, "limit");
  same((await failure(() => decodeTree(Uint8Array.of(255, 255, 255, 255, 7)))).kind, "truncated");
  for (const n of [0.5, NaN, 2 ** 32, undefined, null, "1", 1n]) same((await failure(() => encodeNote({ n, text: "" } as Note))).path, "Note.n");
  same((await failure(() => encodeTree({ children: [{ children: [] }, null as never] }))).path, "Tree.children[1].children");
  same([...encodeNote({ n: 1, text: "\ud800" })], [1, 0, 0, 0, 3, 0xef, 0xbf, 0xbd]);
}

// Plays four builds of a game's client at once. rollback_test.go says what each prints.
import { equal, throws } from "node:assert/strict";
import { connect as tcp } from "node:net";
import * as build1 from "./Build1.pk.js";
import * as build2 from "./Build2.pk.js";
import * as build3 from "./Build3.pk.js";
import * as build4 from "./Build4.pk.js";
import { translators } from "./translators.js";

const [address, heroes] = process.argv.slice(2) as [string, string];

// These two do for the client what the migration of Purse does in Go.
function goldOf(purse: build3.Purse, version: number): number {
  return version < 2 ? purse.small : purse.gold;
}

function purseOf(gold: number): build3.Purse {
  return { gold, small: Math.min(gold, 65535) };
}

// The builds differ too little to need a program each, so each is taken for the third.
async function play(client: typeof build3, build: number): Promise<string> {
  const id = 20 + build;
  client.useTranslators(translators);
  let c: build3.Connection;
  try {
    c = await client.connect(client.nodeSocket(tcp(Number(address.split(":")[1]), "127.0.0.1")), { timeout: 60000 });
  } catch (error) {
    if (!(error instanceof client.PkError) || !error.mismatch) throw error;
    const m = error.mismatch;
    equal(error.kind, "mismatch");
    const reason = { clientTooOld: "old", clientTooNew: "new", layoutDiffers: m.pipe }[m.reason];
    return [id, reason, m.clientOldest, m.clientNewest, m.serverOldest, m.serverNewest].join(" ");
  }

  const summary = (h: build3.Hero) => [h.id, build === 1 ? h.purse.gold : goldOf(h.purse, c.version), h.bag[0]?.kind, build === 1 ? 5 : h.speed, h.rank].join(":");
  const plain: build3.Hero = { id, purse: purseOf(c.version < 2 ? 500 : 100000), bag: [{ kind: "Sword", value: { edge: 1 } }], speed: 7, rank: 200, steps: 0 };
  const lucky: build3.Hero = { ...plain, bag: [{ kind: "Elixir", value: { doses: 1 } }] };
  const hero = c.version < 3 ? plain : lucky;

  if (build === 3 && c.version < 3) {
    throws(() => c.send("join", lucky), { kind: "range", message: "join.bag[0].(Elixir): the version in use does not have this case" });
    throws(() => c.send("emote", true), { kind: "type", message: `emote: version ${c.version} does not have this pipe` });
    throws(() => client.encodeHero(plain, 4), { kind: "type", message: "this client speaks versions 1 to 3, and not 4" });
  }
  if (c.version === 1) equal(c.send("wave", true), true);
  else throws(() => c.send("wave", true), { kind: "type" });

  let echo = "";
  let founder = "";
  const moved = new Map<number, string>();
  const seen = new Promise<void>((resolve, reject) => {
    c.on("join", (h) => (echo = summary(h)));
    client.receiveFounder(c, (h) => (founder = summary(h)));
    client.receiveHeroes(c, ({ change, key, entity }) => {
      if (change === "changed") moved.set(key, summary(entity));
      if (moved.size === Number(heroes) && echo && founder) resolve();
    });
    void c.closed.then(({ error }) => reject(error));
  });
  const mirror = summary(await client.callMirror(c, hero));
  c.send("join", hero);
  await seen;
  await c.close();
  return `${id} version ${c.version} echo ${echo} mirror ${mirror} founder ${founder} world ${[...moved.values()].toSorted().join(" ")}`;
}

setTimeout(() => process.exit(1), 60000).unref();
const clients = [build1, build2, build3, build4] as unknown as (typeof build3)[];
console.log((await Promise.all(clients.map((client, i) => play(client, i + 1)))).join("\n"));

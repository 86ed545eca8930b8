// Plays in a world that learns, at a server of each version.
import { connect as tcp } from "node:net";
import { requireEqual } from "./compare.js";
import { connect, nodeSocket, receiveSkaters } from "./rink.pk.js";
import type { Connection } from "./rink.pk.js";

const pause = (milliseconds: number): Promise<void> => new Promise((resume) => setTimeout(resume, milliseconds));

// A tally leaves with the next nod, and not before.
function requireRiding(c: Connection): void {
  const sentBy = (work: () => void): number => {
    const before = c.stats.bytesSent;
    work();
    c.flush();
    return c.stats.bytesSent - before;
  };
  const nodAlone = sentBy(() => c.send("nod", 0));
  requireEqual([sentBy(() => c.send("tally", 0)), sentBy(() => c.send("nod", 0))], [0, nodAlone + 2]);
}

// A tally that still waits leaves before the close, and none is taken after it.
function closeWithRider(c: Connection): Promise<unknown> {
  const bytesOfClose = 3;
  c.flush();
  const before = c.stats.bytesSent;
  c.send("tally", 0);
  const closed = c.close();
  requireEqual([c.stats.bytesSent - before > bytesOfClose, c.send("tally", 0)], [true, false]);
  return closed;
}

async function play(port: number): Promise<string> {
  const c = await connect(nodeSocket(tcp(port, "127.0.0.1")), { timeout: 60_000 });
  requireRiding(c);
  const models = new Set<number>();
  let packets = 0;
  const world = receiveSkaters(c, ({ entity: { id, zone, age, x, lap } }) => {
    requireEqual([x, lap], [(age * (id + zone)) % 65536, c.version < 3 ? 0 : (age >> 3) % 256]);
  });
  world.onApplied = (): void => {
    packets++;
    if (world.model !== 0) models.add(world.model);
  };
  let failure: unknown;
  void c.closed.then(({ error }) => (failure = error));
  const until = async (isDone: () => boolean): Promise<void> => {
    for (const deadline = performance.now() + 120_000; !isDone(); await pause(5)) {
      if (failure || performance.now() > deadline) throw failure ?? new Error(`waited too long for ${isDone}`);
    }
  };
  const morePackets = (): Promise<void> => {
    const wanted = packets + 40;
    return until(() => packets >= wanted);
  };

  for (const zone of [0, 1]) {
    c.send("order", zone === 0 ? "start" : "travel");
    await until(() => world.entities.size > 0 && [...world.entities.values()].every((skater) => skater.zone === zone));
    c.send("order", "learn");
    await until(() => c.version < 2 || models.size > zone);
    await morePackets();
  }

  c.send("order", "rest");
  for (let before = -1; before < packets; await pause(500)) before = packets;
  c.send("order", "start");
  await morePackets();
  requireEqual(await closeWithRider(c), { reason: "" });
  return `version ${c.version} used ${models.size} models`;
}

console.log((await Promise.all(process.argv.slice(2).map(Number).map(play))).join("\n"));

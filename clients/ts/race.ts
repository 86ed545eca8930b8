// Applies the same ticks as ordinary and as learned packets, and prints the ratio of their best times.
import { readFileSync } from "node:fs";
import { requireEqual } from "./compare.js";
import { decodeReplicaModel, decodeReplicaPacketRunner, joggerWorld, runnerWorld } from "./race.pk.js";
import type { PkWorld, ReplicaPacketRunner, Runner } from "./race.pk.js";

const messagesOf = (file: string): Uint8Array[] => readFileSync(file, "utf8").trim().split("\n").map((line) => Buffer.from(line, "hex"));
const model = decodeReplicaModel(messagesOf("model.txt")[0]!);
const ordinary = messagesOf("ordinary.txt").map((message) => decodeReplicaPacketRunner(message));
const learned = messagesOf("learned.txt").map((message) => decodeReplicaPacketRunner(message));

// Returns the microseconds of CPU that it takes to apply packets.
function time(world: PkWorld<number, Runner>, packets: ReplicaPacketRunner[]): number {
  const start = process.cpuUsage();
  for (const packet of packets) world.receive(packet);
  const { user, system } = process.cpuUsage(start);
  return user + system;
}

const best = { ordinary: Infinity, learned: Infinity };
for (let round = 0; round < Number(process.argv[2]); round++) {
  const plain = joggerWorld();
  const learning = runnerWorld();
  learning.use(model);
  best.ordinary = Math.min(best.ordinary, time(plain, ordinary));
  best.learned = Math.min(best.learned, time(learning, learned));
  requireEqual([learning.entities, learning.model], [plain.entities, model.id]);
}
console.log(best.learned / best.ordinary);

// Times a snapshot in pk and in its peers. They take turns, and each one's best round counts.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Packr } from "msgpackr";
import { decodeSnapshot, encodeSnapshot } from "./peers.pk.js";
import { SnapshotSchema } from "./peers_pb.js";
import { Snapshot } from "./static.js";

export function run(message: number[], milliseconds: number) {
  const value = decodeSnapshot(Uint8Array.from(message));
  const [packr, es, encoder, decoder] = [new Packr({ structures: [], useFloat32: 1 }), create(SnapshotSchema, value), new TextEncoder(), new TextDecoder()];
  const codecs: [string, () => Uint8Array, (bytes: Uint8Array) => any][] = [
    ["pk", () => encodeSnapshot(value), decodeSnapshot],
    ["JSON", () => encoder.encode(JSON.stringify(value)), (bytes) => JSON.parse(decoder.decode(bytes))],
    ["protobufjs", () => Snapshot.encode(value).finish(), (bytes) => Snapshot.decode(bytes)],
    ["protobuf-es", () => toBinary(SnapshotSchema, es), (bytes) => fromBinary(SnapshotSchema, bytes)],
    ["msgpackr", () => packr.pack(value), (bytes) => packr.unpack(bytes)],
  ];
  const rows = codecs.map(([name, encode, decode]) => {
    const bytes = Uint8Array.from(encode());
    if (decode(bytes).entities[63].at.z !== value.entities[63]!.at.z) throw new Error(name + " lost something");
    return { name, size: bytes.length, jobs: [encode, () => decode(bytes)], best: [Infinity, Infinity] };
  });
  for (let round = 0; round < 15; round++) {
    for (const { jobs, best } of rows) {
      jobs.forEach((job, i) => {
        const start = performance.now();
        let calls = 0;
        do for (let n = 0; n < 20; n++) calls += Number(!!job());
        while (performance.now() - start < milliseconds);
        best[i] = Math.min(best[i]!, (1000 * (performance.now() - start)) / calls);
      });
    }
  }
  const cell = (time: number, i: number) => `${time.toFixed(1)} µs (${(time / rows[0]!.best[i]!).toFixed(1)}×)`;
  return rows.map(({ name, size, best }) => `| ${name} | ${size} | ${best.map(cell).join(" | ")} |`).join("\n");
}

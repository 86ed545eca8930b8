import { connect as tcp } from "node:net";
import { call, mismatch, play, refuse } from "./live.js";
import { nodeSocket } from "./live.pk.js";

const [address, other, web] = process.argv.slice(2) as [string, string, string];
const dial = (to: string) => nodeSocket(tcp(Number(to.split(":")[1]), "127.0.0.1"));

await play(() => dial(address), false);
await mismatch(dial(other));
await call(web);
await refuse();

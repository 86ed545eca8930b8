// Attaches receivers to pipes that the server's version may lack, and prints that version.
import { equal, throws } from "node:assert/strict";
import { connect as tcp } from "node:net";
import { connect, latecomerWorld, nodeSocket, receiveFossils, receiveLatecomers, receiveThings, receiveWisps } from "./odd.pk.js";

equal(latecomerWorld(9, 2).entities.size, 0);
throws(() => latecomerWorld(9, 1), { kind: "type", message: "the message does not exist in this version" });

const c = await connect(nodeSocket(tcp(Number(process.argv[2]), "127.0.0.1")), { timeout: 60000 });
receiveLatecomers(c);
receiveFossils(c);
receiveThings(c);
receiveWisps(c, () => undefined);
equal((await c.close()).error, undefined);
console.log(c.version);

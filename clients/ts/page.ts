import { call, play, refuse } from "./live.js";
import { webSocket, webTransport } from "./live.pk.js";

export async function run(url: string, hash: number[]) {
  await play(() => webSocket(location.origin.replace("http", "ws") + "/socket"), false);
  await play(() => webTransport(new WebTransport(url, { serverCertificateHashes: [{ algorithm: "sha-256", value: Uint8Array.from(hash) }] })), true);
  await call(location.origin);
  await refuse();
}

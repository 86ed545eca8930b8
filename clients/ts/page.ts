import { call, play, refuse, stay } from "./live.js";
import { webSocket, webTransport } from "./live.pk.js";
import type { PkWebTransport } from "./live.pk.js";

// Returns a real session in the form that Safari gives it, with createWritable and no writable.
function asInSafari(session: WebTransport): PkWebTransport {
  return {
    ready: session.ready,
    closed: session.closed,
    datagrams: { readable: session.datagrams.readable, createWritable: () => session.datagrams.writable },
    createBidirectionalStream: () => session.createBidirectionalStream(),
    close: (info) => session.close(info),
  };
}

export async function run(url: string, hash: number[]) {
  const socket = () => webSocket(location.origin.replace("http", "ws") + "/socket");
  const session = () => new WebTransport(url, { serverCertificateHashes: [{ algorithm: "sha-256", value: Uint8Array.from(hash) }] });
  await play(socket, false);
  await play(() => webTransport(session()), true);
  await call(location.origin);
  await refuse();
  await stay(socket());
  await stay(webTransport(asInSafari(session())), true);
}

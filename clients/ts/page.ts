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

// A browser that has no WebTransport is given no URL for it.
export async function run(url?: string, hash: number[] = []) {
  const socket = () => webSocket(location.origin.replace("http", "ws") + "/socket");
  await play(socket, false);
  await call(location.origin);
  await refuse();
  await stay(socket());
  if (url === undefined) return;

  const session = () => new WebTransport(url, { serverCertificateHashes: [{ algorithm: "sha-256", value: Uint8Array.from(hash) }] });
  await play(() => webTransport(session()), true);
  await stay(webTransport(asInSafari(session())), true);
}

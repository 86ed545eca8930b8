// Prints how each call of pipecalls_test.go ends.
import { connect as tcp } from "node:net";
import type { Bid } from "./calling.pk.js";
import { PkError, PkRefusal, answerAsk, callAbsent, callBuy, callEcho, callFlip, callQuiz, callWait, connect, nodeSocket } from "./calling.pk.js";

const [server, script] = process.argv.slice(2) as [string, string];
let reported = 0;

async function dial(address: string) {
  const connection = await connect(nodeSocket(tcp(Number(address.split(":")[1]), "127.0.0.1")), { maxCalls: 2, onCallError: () => reported++ });
  answerAsk(connection, answer);
  return connection;
}

function answer(question: string): Bid | Promise<Bid> {
  if (question === "now") return { level: 3 };
  if (question === "later") return new Promise((resolve) => setTimeout(resolve, 1, { level: 5 }));
  if (question === "never") return new Promise(() => undefined);
  if (question === "range") return { level: 101 };
  throw question === "throw" ? new Error("secret") : new PkRefusal(question);
}

function explain(error: Error): string {
  if (!(error instanceof PkError)) return { TimeoutError: "timeout", AbortError: "cancelled" }[error.name] ?? String(error);
  return [error.kind, error.code, error.kind === "remote" ? error.detail : ""].join(" ").trim();
}

async function show(call: Promise<unknown>) {
  console.log(await call.then(String, explain));
}

let c = await dial(server);
const buy = (count: number) => show(callBuy(c, { count }).then(({ gold }) => gold));

for (const count of [3, 0, 101, 102]) await buy(count);
await show(callAbsent(c, {}));
for (const text of ["abcd", "abcde", "abcdefgh", "abcdefghi"]) await show(callEcho(c, text));
for (const hasBid of [true, false]) await show(callFlip(c, hasBid).then((bid) => bid?.level ?? "nil"));
await show(callQuiz(c, true));
console.log(`reported ${reported}`);

// The server runs three slow handlers, and these never return.
await show(callWait(c, true, { timeout: 1 }));
await show(callWait(c, true, { signal: AbortSignal.abort() }));
const controller = new AbortController();
const aborted = callWait(c, true, { signal: controller.signal });
controller.abort();
await show(aborted);
const endless = callWait(c, true, { timeout: Infinity }).catch(explain);
await show(callWait(c, true));

const closing = callBuy(c, { count: 103 });
await buy(1);
await show(closing);
await show(endless);
await buy(1);

console.log("script");
c = await dial(script);
for (const count of [3, 0, 101, 4, 5, 6, 7]) await buy(count);
await show(callEcho(c, ""));
await buy(9);

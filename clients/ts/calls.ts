// Prints how each call of calls_test.go fails.
import { PkError, shop } from "./shop.pk.js";

const [url, count] = process.argv.slice(2);
for (let i = 0; i < Number(count); i++) {
  await shop(`${url}/${i}`).buy({ count: 1 }, { maxReply: 1000 }).catch((error: PkError) => console.log(`${i} ${error.kind} ${error.code}`));
}
await shop(`${url}/stall`).buy({ count: 1 }, { signal: AbortSignal.timeout(1000) }).catch((error: Error) => console.log(error.name === "TimeoutError" ? "timed out" : error));

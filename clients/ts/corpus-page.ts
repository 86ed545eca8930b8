// Runs the server's corpus in a browser.
import { runCorpus } from "./corpus.js";

export async function run(): Promise<string> {
  const otherRealm = document.body.appendChild(document.createElement("iframe")).contentWindow as unknown as typeof globalThis;
  const response = await fetch("/corpus.txt");
  return runCorpus(await response.text(), [otherRealm.Uint8Array]);
}

// Runs the corpus of a file in Node.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { runCorpus } from "./corpus.js";

console.log(runCorpus(readFileSync(process.argv[2]!, "utf8"), [Buffer, runInNewContext("Uint8Array")]));

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Starts the Chromium that is on the path. */
export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
}

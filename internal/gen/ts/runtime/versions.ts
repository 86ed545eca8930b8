import { fail } from "./wire.js";
import type { PkInput, PkOutput } from "./wire.js";

// Refuses a version that this client does not speak.
export function pkCheckVersion(version: number, oldest: number, newest: number): void {
  const isSpoken = Number.isInteger(version) && version >= oldest && version <= newest;
  if (!isSpoken) fail("type", `this client speaks versions ${oldest} to ${newest}, and not ${version}`);
}

export function pkReadIn<T>(version: number, read: (r: PkInput) => T): (r: PkInput) => T {
  return (r) => {
    r.version = version;
    return read(r);
  };
}

export function pkWriteIn<T>(version: number, write: (w: PkOutput, value: T) => void): (w: PkOutput, value: T) => void {
  return (w, value) => {
    w.version = version;
    write(w, value);
  };
}

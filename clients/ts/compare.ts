// Assertions that work in a browser as in Node.

// Returns text that is the same for two values only if they are equal, in type and in depth.
// The members of objects, maps and sets may be in any order.
function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object.is(value, -0)) return "-0";
  if (typeof value !== "object" || value === null) return String(value);

  const isOrdered = Array.isArray(value) || value instanceof Uint8Array;
  const isCollection = isOrdered || value instanceof Map || value instanceof Set;
  const members = Array.from(isCollection ? (value as Iterable<unknown>) : Object.entries(value), describe);
  // Node's Buffer, and an array of another realm, are told from this realm's own Uint8Array.
  const type = value.constructor === (globalThis as Record<string, unknown>)[value.constructor.name] ? value.constructor.name : "foreign";
  return `${type}(${(isOrdered ? members : members.toSorted()).join(", ")})`;
}

export function requireEqual(got: unknown, want: unknown): void {
  if (describe(got) !== describe(want)) throw new Error(`want ${describe(want)}\n got ${describe(got)}`);
}

// The twin of the translator of Rank, for each build.
import type { Translators } from "./Build3.pk.js";

declare module "./Build1.pk.js" { interface Translated { Rank: number } }
declare module "./Build2.pk.js" { interface Translated { Rank: number } }
declare module "./Build3.pk.js" { interface Translated { Rank: number } }
declare module "./Build4.pk.js" { interface Translated { Rank: number } }

const rankBits = (version: number) => (version < 2 ? 8 : 16);

export const translators: Translators = {
  Rank: {
    wireId: "rank",
    write: (w, rank) => w.writeBits(BigInt(rank), rankBits(w.version)),
    read: (r) => Number(r.readBits(rankBits(r.version))),
  },
};

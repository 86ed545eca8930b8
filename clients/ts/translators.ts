import type { Medley, PkReader, PkWriter, Rough, RoughList } from "./corpus.pk.js";

declare module "./corpus.pk.js" {
  interface Translated {
    Rough: { level: number };
    RoughList: { levels: Uint8Array };
    Medley: { n: number; f: number; text: string; seen: number[] };
  }
}

function writeMedley(w: PkWriter, v: Medley) {
  w.writeUint8(v.n);
  w.writeFloat32(v.f);
  w.writeString(v.text);
  w.writeBool(v.n > 9);
  w.writeUint8(v.n);
  w.writeInt8(-(v.n >> 1));
  w.writeUint16(v.n);
  w.writeInt16(-(v.n >> 1));
  w.writeUint32(v.n);
  w.writeInt32(-(v.n >> 1));
  w.writeUint64(BigInt(v.n));
  w.writeInt64(BigInt(-(v.n >> 1)));
  w.writeUint16BE(v.n);
  w.writeInt16BE(-(v.n >> 1));
  w.writeUint32BE(v.n);
  w.writeInt32BE(-(v.n >> 1));
  w.writeUint64BE(BigInt(v.n));
  w.writeInt64BE(BigInt(-(v.n >> 1)));
  w.writeBits(BigInt(v.n), 41);
  w.writeVariableUint64(BigInt(v.n));
  w.writeVariableInt64(-BigInt(v.n));
  w.writeRangedInt(BigInt(v.n), -3n, 300n);
  w.writeFloat32(v.f);
  w.writeFloat32BE(v.f);
  w.writeFloat16(v.f);
  w.writeVariableFloat16(v.f);
  w.writeNormalizedFloat8(v.f);
  w.writeFloat64(v.f);
  w.writeFloat64BE(v.f);
  w.writeRangeLimitedFloat8(v.f, -2, 2);
  w.writeRangedFloat(v.f, -1, 3, 19);
  w.align();
  w.writeRotationQuaternion32({ x: v.f, y: 0, z: 0, w: 1 });
  w.writeRotationQuaternion64({ x: v.f, y: 0, z: 0, w: 1 });
  w.writeString8(v.text);
  w.writeString16(v.text);
  w.writeCString(v.text);
  w.writeBytes(Uint8Array.of(v.n));
  w.writeRawBytes(Uint8Array.of(v.n));
}

function readMedley(r: PkReader): Medley {
  const [n, f] = [r.readUint8(), r.readFloat32(), r.readString(), r.readBool()];
  const seen = [
    r.readUint8(), r.readInt8(), r.readUint16(), r.readInt16(), r.readUint32(),
    r.readInt32(), r.readUint64(), r.readInt64(), r.readUint16BE(), r.readInt16BE(),
    r.readUint32BE(), r.readInt32BE(), r.readUint64BE(), r.readInt64BE(), r.readBits(41),
    r.readVariableUint64(), r.readVariableInt64(), r.readRangedInt(-3n, 300n), r.readFloat32(), r.readFloat32BE(),
    r.readFloat16(), r.readVariableFloat16(), r.readNormalizedFloat8(), r.readFloat64(), r.readFloat64BE(),
    r.readRangeLimitedFloat8(-2, 2), r.readRangedFloat(-1, 3, 19),
  ].map(Number);
  r.align();
  seen.push(r.readRotationQuaternion32().x, r.readRotationQuaternion64().w);
  const [, , text] = [r.readString8(), r.readString16(), r.readCString()];
  return { n, f, text, seen: [...seen, r.readBytes().length, r.readRawBytes(1).length] };
}

export const translators = {
  Rough: {
    wireId: "rough" as const,
    write: (w: PkWriter, v: Rough) => w.writeBits(BigInt(v.level >> 1), 7),
    read: (r: PkReader) => ({ level: Number(r.readBits(7)) }),
    zero: () => ({ level: 0 }),
    isZero: (v: Rough) => v.level === 0,
  },
  RoughList: {
    wireId: "rough list" as const,
    write(w: PkWriter, v: RoughList) {
      w.writeCount(v.levels.length);
      for (const level of v.levels) w.writeBits(BigInt(level >> 1), 7);
    },
    read: (r: PkReader) => ({ levels: Uint8Array.from({ length: r.readCount() }, () => Number(r.readBits(7))) }),
    zero: () => ({ levels: new Uint8Array(0) }),
    isZero: (v: RoughList) => v.levels.length === 0,
  },
  Medley: { wireId: "medley" as const, write: writeMedley, read: readMedley },
};

using System;

namespace PkRuntime
{
    // Signs or checks the UDP datagrams of one direction with HMAC-SHA256. That is written
    // out here because the library's makes garbage for each message on Mono.
    internal sealed class PkSeal
    {
        internal const int IdSize = 3, TagSize = 8, KeySize = 16;
        private static readonly uint[] Initial = Roots(8, Math.Sqrt), Rounds = Roots(64, prime => Math.Pow(prime, 1.0 / 3));
        private readonly uint[] state = new uint[8], words = new uint[64];
        private readonly byte[] key;
        private readonly PkWriter input = new PkWriter();

        internal PkSeal(ArraySegment<byte> key) => this.key = key.ToArray();

        // Returns the first 8 bytes of the HMAC, as a big-endian number.
        internal ulong Tag(ArraySegment<byte> message)
        {
            StartWithKey(0x36);
            input.WriteRawBytes(message);
            Digest();
            StartWithKey(0x5c);
            foreach (uint word in state)
            {
                input.BigEndian(word, 32);
            }
            Digest();
            return ((ulong)state[0] << 32) | state[1];
        }

        // The constants are the first 32 bits after the point of a root of each of the first primes.
        private static uint[] Roots(int count, Func<double, double> root)
        {
            uint[] constants = new uint[count];
            for (int found = 0, candidate = 2; found < count; candidate++)
            {
                int divisor = 2;
                while (candidate % divisor != 0)
                {
                    divisor++;
                }
                if (divisor == candidate)
                {
                    constants[found++] = (uint)(root(candidate) % 1 * 4294967296.0);
                }
            }
            return constants;
        }

        private static uint Turn(uint x, int by) => (x >> by) | (x << (32 - by));

        private void StartWithKey(byte pad)
        {
            input.Reset();
            for (int i = 0; i < 64; i++)
            {
                input.Bytes((ulong)((i < key.Length ? key[i] : 0) ^ pad), 8);
            }
        }

        private void Digest()
        {
            int size = input.Length;
            input.Bytes(0x80, 8);
            input.Zeros((55 - size) & 63);
            input.BigEndian(8 * (ulong)size, 64);
            Array.Copy(Initial, state, 8);
            for (int at = 0; at < input.Length; at += 64)
            {
                Compress(input.Written.Array!, at);
            }
        }

        private void Compress(byte[] data, int at)
        {
            uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
            unchecked
            {
                for (int i = 0; i < 64; i++, at += 4)
                {
                    uint early = words[(i - 15) & 63], late = words[(i - 2) & 63];
                    words[i] = i < 16
                        ? (uint)((data[at] << 24) | (data[at + 1] << 16) | (data[at + 2] << 8) | data[at + 3])
                        : words[i - 16] + (Turn(early, 7) ^ Turn(early, 18) ^ (early >> 3)) + words[i - 7] + (Turn(late, 17) ^ Turn(late, 19) ^ (late >> 10));
                    uint first = h + (Turn(e, 6) ^ Turn(e, 11) ^ Turn(e, 25)) + ((e & f) ^ (~e & g)) + Rounds[i] + words[i];
                    uint second = (Turn(a, 2) ^ Turn(a, 13) ^ Turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
                    (h, g, f, e) = (g, f, e, d + first);
                    (d, c, b, a) = (c, b, a, first + second);
                }
                (state[0], state[1], state[2], state[3]) = (state[0] + a, state[1] + b, state[2] + c, state[3] + d);
                (state[4], state[5], state[6], state[7]) = (state[4] + e, state[5] + f, state[6] + g, state[7] + h);
            }
        }
    }
}

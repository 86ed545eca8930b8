using System;

namespace PkRuntime
{
    // Signs or checks the UDP datagrams of one direction with HMAC-SHA256, as RFC 2104 and FIPS 180-4
    // define it. It is written out here because the library's HMAC allocates for each message on Mono.
    internal sealed class PkSeal
    {
        internal const int IdSize = 3, TagSize = 8, KeySize = 16;
        private const int BlockSize = 64, BlockWords = 16, RoundCount = 64, StateWords = 8;
        private const byte InnerPad = 0x36, OuterPad = 0x5c;

        private static readonly uint[] InitialState = RootsOfPrimes(StateWords, Math.Sqrt);
        private static readonly uint[] RoundConstants = RootsOfPrimes(RoundCount, prime => Math.Pow(prime, 1.0 / 3));

        private readonly byte[] key;
        private readonly PkWriter input = new PkWriter();
        private readonly uint[] state = new uint[StateWords];
        private readonly uint[] schedule = new uint[RoundCount];

        internal PkSeal(ArraySegment<byte> key) => this.key = key.ToArray();

        // Returns the first 8 bytes of the HMAC, as a big-endian number.
        internal ulong Tag(ArraySegment<byte> message)
        {
            StartWithKey(InnerPad);
            input.WriteRawBytes(message);
            HashInput();

            StartWithKey(OuterPad);
            foreach (uint word in state)
            {
                input.BigEndian(word, 32);
            }
            HashInput();
            return ((ulong)state[0] << 32) | state[1];
        }

        // Each constant of SHA-256 is the first 32 bits of the fraction of a prime's root.
        private static uint[] RootsOfPrimes(int count, Func<double, double> root)
        {
            uint[] constants = new uint[count];
            int prime = 1;
            for (int i = 0; i < count; i++)
            {
                prime = NextPrime(prime);
                double fraction = root(prime) % 1;
                constants[i] = (uint)(fraction * (1L << 32));
            }
            return constants;
        }

        private static int NextPrime(int after)
        {
            for (int candidate = after + 1; ; candidate++)
            {
                int divisor = 2;
                while (candidate % divisor != 0)
                {
                    divisor++;
                }
                if (divisor == candidate)
                {
                    return candidate;
                }
            }
        }

        private static uint RotateRight(uint word, int bits) => (word >> bits) | (word << (32 - bits));

        // Starts the input with one block: the key, filled up with zeros, and XORed with pad.
        private void StartWithKey(byte pad)
        {
            input.Reset();
            for (int i = 0; i < BlockSize; i++)
            {
                int keyByte = i < key.Length ? key[i] : 0;
                input.Bytes((ulong)(keyByte ^ pad), 8);
            }
        }

        // Leaves the SHA-256 of the input in state.
        private void HashInput()
        {
            // The last block is filled up with a 1 bit, zeros, and the input's length in bits.
            const int LengthSize = 8;
            ulong bitLength = 8 * (ulong)input.Length;
            input.Bytes(0x80, 8);
            int usedOfBlock = (input.Length + LengthSize) % BlockSize;
            input.Zeros((BlockSize - usedOfBlock) % BlockSize);
            input.BigEndian(bitLength, 8 * LengthSize);

            Array.Copy(InitialState, state, StateWords);
            for (int offset = 0; offset < input.Length; offset += BlockSize)
            {
                FillSchedule(input.Written.Array!, offset);
                Compress();
            }
        }

        // Expands the block at offset to one word for each round.
        private void FillSchedule(byte[] data, int offset)
        {
            unchecked
            {
                for (int i = 0; i < BlockWords; i++)
                {
                    int at = offset + (4 * i);
                    schedule[i] = (uint)((data[at] << 24) | (data[at + 1] << 16) | (data[at + 2] << 8) | data[at + 3]);
                }
                for (int i = BlockWords; i < RoundCount; i++)
                {
                    uint early = schedule[i - 15];
                    uint late = schedule[i - 2];
                    uint sigma0 = RotateRight(early, 7) ^ RotateRight(early, 18) ^ (early >> 3);
                    uint sigma1 = RotateRight(late, 17) ^ RotateRight(late, 19) ^ (late >> 10);
                    schedule[i] = schedule[i - 16] + sigma0 + schedule[i - 7] + sigma1;
                }
            }
        }

        // Mixes the schedule into the state. The letters are the standard's working variables.
        private void Compress()
        {
            uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
            unchecked
            {
                for (int i = 0; i < RoundCount; i++)
                {
                    uint sum0 = RotateRight(a, 2) ^ RotateRight(a, 13) ^ RotateRight(a, 22);
                    uint sum1 = RotateRight(e, 6) ^ RotateRight(e, 11) ^ RotateRight(e, 25);
                    uint choice = (e & f) ^ (~e & g);
                    uint majority = (a & b) ^ (a & c) ^ (b & c);
                    uint mixed = h + sum1 + choice + RoundConstants[i] + schedule[i];
                    h = g;
                    g = f;
                    f = e;
                    e = d + mixed;
                    d = c;
                    c = b;
                    b = a;
                    a = mixed + sum0 + majority;
                }
                state[0] += a;
                state[1] += b;
                state[2] += c;
                state[3] += d;
                state[4] += e;
                state[5] += f;
                state[6] += g;
                state[7] += h;
            }
        }
    }
}

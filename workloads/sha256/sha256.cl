// The SHA-256 digests (FIPS 180-4) of many 32-byte messages.
//
// It is one long stretch of integer rotations, logic and additions, with hardly any memory traffic.
// Its speed shows how well the compiler fills the bundles.

// The first 32 bits of the fractions of the cube roots of the first 64 primes.
constant uint ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

// The same of the square roots of the first 8.
constant uint INITIAL_STATE[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

#define RIGHT(x, bits) rotate(x, 32u - (bits))

uint swap_bytes(uint word)
{
    return as_uint(as_uchar4(word).wzyx);
}

kernel void sha256(global const uint *restrict messages, global uint *restrict digests, uint size)
{
    uint index = get_global_id(0);
    if (index >= size)
        return;

    // The message, a 1 bit and the length in bits make one block.
    uint w[16] = {[8] = 0x80000000, [15] = 256};
    uint state[8];
    for (uint i = 0; i < 8; i++) {
        w[i] = swap_bytes(messages[8 * index + i]);
        state[i] = INITIAL_STATE[i];
    }

    // Unrolling makes every index a constant, so that both arrays live in registers.
#pragma unroll
    for (uint round = 0; round < 64; round++) {
        if (round >= 16) {
            uint early = w[(round - 15) % 16], late = w[(round - 2) % 16];
            w[round % 16] += (RIGHT(early, 7) ^ RIGHT(early, 18) ^ early >> 3) + w[(round - 7) % 16]
                           + (RIGHT(late, 17) ^ RIGHT(late, 19) ^ late >> 10);
        }
        uint a = state[0], e = state[4];
        uint choice = bitselect(state[6], state[5], e);
        uint majority = bitselect(a, state[1], a ^ state[2]);
        uint sum = state[7] + (RIGHT(e, 6) ^ RIGHT(e, 11) ^ RIGHT(e, 25)) + choice
                 + ROUND_CONSTANTS[round] + w[round % 16];
#pragma unroll
        for (uint i = 7; i > 0; i--)
            state[i] = state[i - 1];
        state[4] += sum;
        state[0] = sum + (RIGHT(a, 2) ^ RIGHT(a, 13) ^ RIGHT(a, 22)) + majority;
    }

    for (uint i = 0; i < 8; i++)
        digests[8 * index + i] = swap_bytes(INITIAL_STATE[i] + state[i]);
}

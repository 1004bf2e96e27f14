// Adds uniform noise to an RGBA picture.
//
// Each pixel runs its own copy of Park and Miller's "minimal standard" generator. Its successive
// values are correlated, so they pass through Bays and Durham's shuffle: a table, here in the LDS,
// from which one value picks the next.

#define GROUP 128
#define TABLE 16
#define MODULUS 2147483647
#define MULTIPLIER 16807

// state * MULTIPLIER % MODULUS within 32 bits, by Schrage's method.
int advance(int state)
{
    const int quotient = MODULUS / MULTIPLIER, remainder = MODULUS % MULTIPLIER;
    int next = MULTIPLIER * (state % quotient) - remainder * (state / quotient);
    return next < 0 ? next + MODULUS : next;
}

// A state from 1 to 2^30, scrambled so that neighbouring pixels start far apart.
int first_state(uint pixel, uint seed)
{
    uint bits = (pixel + seed * 0x10001) * 0x9e3779b9;
    return ((bits ^ bits >> 15) >> 2) + 1;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void urng(global const uchar4 *restrict input, global uchar4 *restrict output,
          uint pixels, float amplitude, uint seed)
{
    // With a column for each work-item, no choice of rows can cause a bank conflict.
    local int table[TABLE][GROUP];
    uint me = get_local_id(0), pixel = get_global_id(0);
    if (pixel >= pixels)
        return;

    int state = first_state(pixel, seed);
    for (int row = 0; row < TABLE; row++)
        table[row][me] = state = advance(state);

    // A draw for each of red, green and blue.
    int drawn = state = advance(state);
    float noise[3];
    for (int colour = 0; colour < 3; colour++) {
        int row = drawn / (MODULUS / TABLE + 1);
        drawn = table[row][me];
        table[row][me] = state = advance(state);
        noise[colour] = amplitude * (drawn * 0x1p-30f - 1.0f);
    }

    float4 noisy = convert_float4(input[pixel]) + (float4)(noise[0], noise[1], noise[2], 0.0f);
    output[pixel] = convert_uchar4_sat_rte(noisy);
}

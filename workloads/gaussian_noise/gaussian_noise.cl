// Adds normally distributed noise to an RGBA picture.
//
// The Box-Muller transform turns two uniform numbers into two independent normal ones, so each
// work-item serves two pixels: one in the picture's first half, and one in its second.

// Four numbers between 0 and 1, both excluded. Hashing a counter with MurmurHash3's finaliser
// needs no state, so any work-item can start anywhere in the sequence.
float4 uniform(uint4 counter)
{
    uint4 bits = (counter ^ counter >> 16) * 0x85ebca6b;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35;
    bits ^= bits >> 16;
    return (convert_float4(bits >> 9) + 0.5f) * 0x1p-23f;
}

uchar4 add_noise(uchar4 pixel, float3 noise)
{
    return convert_uchar4_sat_rte(convert_float4(pixel) + (float4)(noise, 0.0f));
}

kernel void gaussian_noise(global const uchar4 *restrict input, global uchar4 *restrict output,
                           uint pixels, float sigma, uint seed)
{
    uint pairs = (pixels + 1) / 2;
    uint first = get_global_id(0), second = first + pairs;
    if (first >= pairs)
        return;

    // One transform for each of red, green and blue.
    uint4 counter = seed * 0x9e3779b9 + 8 * first + (uint4)(0, 1, 2, 3);
    float3 radius = sigma * sqrt(-2.0f * log(uniform(counter).xyz));
    float3 angle = 2.0f * M_PI_F * uniform(counter + 4).xyz;

    output[first] = add_noise(input[first], radius * cos(angle));
    if (second < pixels)
        output[second] = add_noise(input[second], radius * sin(angle));
}

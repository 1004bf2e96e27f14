// Batches of 1024-point complex FFTs, by Stockham's self-sorting algorithm.
//
// A work-group of 64 does one transform. Each work-item keeps 16 points in registers, so
// 1024 = 16 x 16 x 4 takes three passes, and the points cross the LDS only twice.

#define POINTS 1024
#define GROUP 64
#define OWN (POINTS / GROUP)

// A spare word after every 16 keeps accesses with a stride of 16 in different LDS banks.
#define PADDED(index) ((index) + (index) / 16)

// z turned clockwise by a fraction of a circle: z * exp(-2 pi i * turns). These cards compute a
// native sine in one instruction, which is cheaper than reading a table.
float2 twiddle(float2 z, float turns)
{
    float angle = -2.0f * M_PI_F * turns;
    float c = native_cos(angle), s = native_sin(angle);
    return (float2)(z.x * c - z.y * s, z.x * s + z.y * c);
}

// Transforms v[0], v[stride], v[2 * stride] and v[3 * stride] in place.
void fft4(float2 *v, uint stride)
{
    float2 a = v[0], b = v[stride], c = v[2 * stride], d = v[3 * stride];
    float2 turned = (float2)(b.y - d.y, d.x - b.x); // -i * (b - d)
    v[0] = (a + c) + (b + d);
    v[stride] = (a - c) + turned;
    v[2 * stride] = (a + c) - (b + d);
    v[3 * stride] = (a - c) - turned;
}

// Transforms 16 points as a 4 x 4 matrix, which leaves result k in v[TRANSPOSED(k)].
#define TRANSPOSED(k) ((k) % 4 * 4 + (k) / 4)
void fft16(float2 *v)
{
#pragma unroll
    for (uint column = 0; column < 4; column++)
        fft4(v + column, 4);
#pragma unroll
    for (uint k = 5; k < 16; k++)
        if (k % 4 != 0)
            v[k] = twiddle(v[k], (k / 4) * (k % 4) / 16.0f);
#pragma unroll
    for (uint row = 0; row < 4; row++)
        fft4(v + 4 * row, 1);
}

// Puts fft16's results at first, first + stride, ... and takes every 64th point for the next pass.
// The real and imaginary parts take turns, so that twice as many groups fit the LDS.
void exchange(float2 *v, local float *shared, uint first, uint stride)
{
    local float *to = shared + PADDED(first), *from = shared + PADDED(get_local_id(0));
#pragma unroll
    for (uint k = 0; k < OWN; k++)
        to[PADDED(k * stride)] = v[TRANSPOSED(k)].x;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < OWN; k++)
        v[k].x = from[PADDED(k * GROUP)];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < OWN; k++)
        to[PADDED(k * stride)] = v[TRANSPOSED(k)].y;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < OWN; k++)
        v[k].y = from[PADDED(k * GROUP)];
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fft(global const float2 *restrict signal, global float2 *restrict spectrum)
{
    local float shared[PADDED(POINTS)];
    uint me = get_local_id(0);
    uint start = get_group_id(0) * POINTS + me;

    float2 v[OWN];
#pragma unroll
    for (uint k = 0; k < OWN; k++)
        v[k] = signal[start + k * GROUP];

    // 64 transforms of 16 points.
    fft16(v);
    exchange(v, shared, me * 16, 1);

    // Each 16 of those combine into one of 256 points.
#pragma unroll
    for (uint k = 1; k < OWN; k++)
        v[k] = twiddle(v[k], me % 16 * (k / 256.0f));
    fft16(v);
    exchange(v, shared, me / 16 * 256 + me % 16, 16);

    // The last four combine into the whole.
#pragma unroll
    for (uint column = 0; column < 4; column++) {
        float turns = (me + column * GROUP) * (1.0f / POINTS);
#pragma unroll
        for (uint row = 1; row < 4; row++)
            v[column + 4 * row] = twiddle(v[column + 4 * row], row * turns);
        fft4(v + column, 4);
    }

#pragma unroll
    for (uint k = 0; k < OWN; k++)
        spectrum[start + k * GROUP] = v[k];
}

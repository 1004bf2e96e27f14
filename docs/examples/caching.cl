// One 5x5 blur that reads its picture in three ways. Each pixel is read 25 times.

#define BLUR(PIXEL)                                              \
    int x = get_global_id(0), y = get_global_id(1);              \
    int width = get_global_size(0), height = get_global_size(1); \
    float4 sum = 0;                                              \
    for (int dy = -2; dy <= 2; dy++)                             \
        for (int dx = -2; dx <= 2; dx++) {                       \
            int2 at = (int2)(x + dx, y + dy);                    \
            at = clamp(at, (int2)0, (int2)(width, height) - 1);  \
            sum += PIXEL;                                        \
        }                                                        \
    output[y * width + x] = sum / 25;

kernel void plain(global const uchar4 *input, global float4 *output)
{
    BLUR(convert_float4(input[at.y * width + at.x]) * (1 / 255.0f))
}

kernel void restricted(global const uchar4 *restrict input, global float4 *output)
{
    BLUR(convert_float4(input[at.y * width + at.x]) * (1 / 255.0f))
}

kernel void sampled(read_only image2d_t input, global float4 *output)
{
    BLUR(read_imagef(input, at))
}

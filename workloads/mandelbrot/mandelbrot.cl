// Draws the Mandelbrot set.
//
// Each pixel iterates until its point escapes. A wavefront runs until its slowest lane is done, so
// along the edge of the set most lanes idle.

// The iteration is chaotic, so the picture depends on every rounding.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uchar4 *output, uint size, uint iterations,
                       float left, float top, float pixel_size)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;
    float2 c = (float2)(left + x * pixel_size, top + y * pixel_size);

    float2 z = 0.0f;
    uint steps = 0;
    while (steps < iterations && z.x * z.x + z.y * z.y <= 4.0f) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        steps++;
    }

    // The set itself is black. Around it, blue brightens first, then green, then red.
    uint level = steps < iterations ? steps : 0;
    output[y * size + x] = convert_uchar4_sat((uint4)(2 * level, 6 * level, 16 * level, 255));
}

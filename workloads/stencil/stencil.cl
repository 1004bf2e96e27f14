// One step of heat spreading over a plate with insulated edges: a five-point stencil.
//
// Each cell is read five times, and the caches serve four of those.

kernel void stencil(global const float *restrict plate, global float *restrict next,
                    int width, int height, float diffusion)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    global const float *row = plate + y * width;
    float sides = row[max(x - 1, 0)] + row[min(x + 1, width - 1)];
    float ends = plate[max(y - 1, 0) * width + x] + plate[min(y + 1, height - 1) * width + x];
    next[y * width + x] = row[x] + diffusion * (sides + ends - 4.0f * row[x]);
}

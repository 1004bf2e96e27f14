// Blurs an RGBA picture: each pixel becomes the mean of the square within `radius` of it. At the
// picture's edges, only the part of the square that is inside counts.
//
// There are two ways to do it. A separable filter averages along the rows and then along the
// columns, at a cost that grows with the radius. A summed-area table costs more to build, and then
// gives the sum of any rectangle in four reads.

#define SCAN_GROUP 128

uchar4 mean(uint4 sum, uint count)
{
    return convert_uchar4_sat_rte(convert_float4(sum) * (1.0f / count));
}

// The mean around pixel `centre` of a line of `length` pixels that lie `stride` apart.
uchar4 mean_along(global const uchar4 *line, int stride, int length, int centre, int radius)
{
    int first = max(centre - radius, 0), last = min(centre + radius, length - 1);
    uint4 sum = 0;
    for (int i = first; i <= last; i++)
        sum += convert_uint4(line[i * stride]);
    return mean(sum, last - first + 1);
}

kernel void blur_rows(global const uchar4 *restrict input, global uchar4 *restrict halfway,
                      int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        halfway[y * width + x] = mean_along(input + y * width, 1, width, x, radius);
}

kernel void blur_columns(global const uchar4 *restrict halfway, global uchar4 *restrict separable,
                         int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        separable[y * width + x] = mean_along(halfway + x, width, height, y, radius);
}

// The table's first step: running sums along each row. A work-group takes one row, a piece at a
// time, and scans each piece in the LDS by doubling the distance that it adds across.
kernel __attribute__((reqd_work_group_size(SCAN_GROUP, 1, 1)))
void sum_rows(global const uchar4 *restrict input, global uint4 *restrict table, int width)
{
    local uint4 piece[SCAN_GROUP];
    int me = get_local_id(0), row = get_group_id(1) * width;
    uint4 before = 0;
    for (int start = 0; start < width; start += SCAN_GROUP) {
        int x = start + me;
        uint4 sum = convert_uint4(input[row + min(x, width - 1)]);
        for (int distance = 1; distance < SCAN_GROUP; distance *= 2) {
            piece[me] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me >= distance)
                sum += piece[me - distance];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (x < width)
            table[row + x] = before + sum;
        piece[me] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        before += piece[SCAN_GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Its second step: running sums down each column. Neighbouring work-items read neighbouring
// entries, so a plain loop is coalesced.
kernel void sum_columns(global uint4 *table, int width, int height)
{
    int x = get_global_id(0);
    if (x >= width)
        return;
    uint4 sum = 0;
    for (int y = 0; y < height; y++) {
        sum += table[y * width + x];
        table[y * width + x] = sum;
    }
}

// The sum of all pixels from the top left corner to (x, y).
uint4 area(global const uint4 *table, int width, int x, int y)
{
    uint4 sum = table[max(y, 0) * width + max(x, 0)];
    return x < 0 || y < 0 ? (uint4)0 : sum;
}

kernel void blur_from_table(global const uint4 *restrict table, global uchar4 *restrict output,
                            int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int left = max(x - radius, 0) - 1, right = min(x + radius, width - 1);
    int top = max(y - radius, 0) - 1, bottom = min(y + radius, height - 1);
    uint4 sum = area(table, width, right, bottom) - area(table, width, left, bottom)
              - area(table, width, right, top) + area(table, width, left, top);
    output[y * width + x] = mean(sum, (right - left) * (bottom - top));
}

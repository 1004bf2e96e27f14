// Transposes a matrix.
//
// Done directly, either the reads or the writes would touch a different cache line in every lane.
// Turning each tile over in the LDS lets both run along rows.

#define TILE 32
#define ROWS_AT_ONCE 4

kernel __attribute__((reqd_work_group_size(TILE, ROWS_AT_ONCE, 1)))
void transpose(global const float *restrict input, global float *restrict output,
               uint width, uint height)
{
    // The spare column spreads each column of the tile over all banks.
    local float tile[TILE][TILE + 1];
    uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    uint x = get_local_id(0);

    for (uint step = 0; step < TILE; step += ROWS_AT_ONCE) {
        uint y = get_local_id(1) + step;
        tile[y][x] = input[min(top + y, height - 1) * width + min(left + x, width - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 0; step < TILE; step += ROWS_AT_ONCE) {
        uint y = get_local_id(1) + step;
        if (left + y < width && top + x < height)
            output[(left + y) * height + top + x] = tile[x][y];
    }
}

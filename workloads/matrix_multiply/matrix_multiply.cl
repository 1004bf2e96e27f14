// Multiplies two square matrices, a 16 x 16 tile at a time.
//
// A work-group copies one tile of each matrix into the LDS, where every element is then read 16
// times. Each work-item computes two rows of the product, which share their reads of b.

#define TILE 16
#define HALF (TILE / 2)

// Outside the matrix, tiles are padded with zeros.
float element(global const float *matrix, uint size, uint row, uint column)
{
    float value = matrix[min(row, size - 1) * size + min(column, size - 1)];
    return row < size && column < size ? value : 0.0f;
}

kernel __attribute__((reqd_work_group_size(TILE, HALF, 1)))
void matrix_multiply(global const float *restrict a, global const float *restrict b,
                     global float *restrict product, uint size)
{
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    uint x = get_local_id(0), y = get_local_id(1);
    uint column = get_global_id(0), row = get_group_id(1) * TILE + y;

    float upper = 0.0f, lower = 0.0f;
    for (uint start = 0; start < size; start += TILE) {
        for (uint down = 0; down < TILE; down += HALF) {
            tile_a[y + down][x] = element(a, size, row + down, start + x);
            tile_b[y + down][x] = element(b, size, start + y + down, column);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++) {
            upper += tile_a[y][k] * tile_b[k][x];
            lower += tile_a[y + HALF][k] * tile_b[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (column < size && row < size)
        product[row * size + column] = upper;
    if (column < size && row + HALF < size)
        product[(row + HALF) * size + column] = lower;
}

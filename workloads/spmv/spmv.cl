// Multiplies a sparse matrix by a vector.
//
// The matrix is in ELLPACK-R form: every row's first entry, then every row's second, and so on,
// with a length for each row. A work-item takes a row, so the matrix streams in coalesced, while
// the reads of the vector land anywhere.

kernel void spmv(global const uint *restrict lengths, global const uint *restrict columns,
                 global const float *restrict entries, global const float *restrict vector,
                 global float *restrict product, uint size)
{
    uint row = get_global_id(0);
    if (row >= size)
        return;
    float sum = 0.0f;
    for (uint nth = 0; nth < lengths[row]; nth++) {
        uint at = nth * size + row;
        sum += entries[at] * vector[columns[at]];
    }
    product[row] = sum;
}

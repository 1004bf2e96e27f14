// The determinants of many matrices of the form I + A, by Gaussian elimination. A is small, so no
// pivoting is needed.
//
// Each work-item holds a whole matrix. Its 324 numbers are more than the 248 that a work-item's
// registers can hold, so the compiler must spill some to scratch memory.

#define ORDER 18

// `matrices` holds the first element of every matrix, then the second of every one, and so on.
kernel void determinant(global const float *restrict matrices, global float *restrict determinants,
                        uint size)
{
    uint index = get_global_id(0);
    if (index >= size)
        return;

    float m[ORDER][ORDER];
#pragma unroll
    for (uint i = 0; i < ORDER * ORDER; i++)
        m[i / ORDER][i % ORDER] = matrices[i * size + index] + (i / ORDER == i % ORDER);

    float product = 1.0f;
#pragma unroll
    for (uint pivot = 0; pivot < ORDER; pivot++) {
        product *= m[pivot][pivot];
        float inverse = 1.0f / m[pivot][pivot];
#pragma unroll
        for (uint row = pivot + 1; row < ORDER; row++) {
            float factor = m[row][pivot] * inverse;
#pragma unroll
            for (uint column = pivot + 1; column < ORDER; column++)
                m[row][column] -= factor * m[pivot][column];
        }
    }
    determinants[index] = product;
}

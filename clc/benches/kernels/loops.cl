// Kernels with run-time loops. Their static counts also reflect how far each compiler unrolls.

kernel void tiled_multiply(global const int* a, global const int* b, global int* c, int width,
                           local int* tile_a, local int* tile_b) {
    int size = get_local_size(0), x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int start = 0; start < width; start += size) {
        tile_a[y * size + x] = a[row * width + start + x];
        tile_b[y * size + x] = b[(start + y) * width + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < size; k++) sum += tile_a[y * size + k] * tile_b[k * size + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * width + column] = sum;
}

kernel void mandelbrot(global uint* out, float scale, uint limit) {
    float2 c = (float2)(get_global_id(0), get_global_id(1)) * scale - 2.0f, z = 0.0f;
    uint steps = 0;
    for (; steps < limit && z.x * z.x + z.y * z.y < 4.0f; steps++)
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = steps;
}

kernel void gravity(global const float4* bodies, global float4* forces, local float4* tile, uint count) {
    float4 self = bodies[get_global_id(0)], force = 0.0f;
    for (uint start = 0; start < count; start += get_local_size(0)) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0; j < get_local_size(0); j++) {
            float4 r = tile[j] - self;
            float inverse = native_rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + 0.01f);
            force.xyz += tile[j].w * inverse * inverse * inverse * r.xyz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[get_global_id(0)] = force;
}

kernel void sparse_rows(global const float* values, global const int* columns, global const int* starts,
                        global const float* x, global float* y) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

kernel void blocked_multiply(global const float4* a, global const float4* b, global float4* c, int width) {
    int x = get_global_id(0), y = 4 * get_global_id(1);
    float4 sums[4] = {(float4)0.0f, (float4)0.0f, (float4)0.0f, (float4)0.0f};
    for (int k = 0; k < width; k++) {
        global const float4* column = b + 4 * k * width + x;
#pragma unroll
        for (int row = 0; row < 4; row++) {
            float4 l = a[(y + row) * width + k];
            sums[row] += l.x * column[0] + l.y * column[width] + l.z * column[2 * width] + l.w * column[3 * width];
        }
    }
#pragma unroll
    for (int row = 0; row < 4; row++) c[(y + row) * width + x] = sums[row];
}

// Kernels as courses and books write them. Each must run with no flags but --kernel.

kernel void vector_add(global const float *a, global const float *b, global float *c) {
    int i = get_global_id(0);
    c[i] = a[i] + b[i];
}

kernel void saxpy(int n, float alpha, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] += alpha * x[i];
}

kernel void matmul(int M, int N, int K, global const float *A, global const float *B, global float *C) {
    int row = get_global_id(0), column = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < K; k++) sum += A[k * M + row] * B[column * K + k];
    C[column * M + row] = sum;
}

kernel void matvec(global const float *matrix, global const float *x, global float *y, int rows, int cols) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int column = 0; column < cols; column++) sum += matrix[row * cols + column] * x[column];
    y[row] = sum;
}

kernel void transpose(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * height + y] = in[y * width + x];
}

kernel void reduce(global const float *in, global float *sums, local float *scratch, uint n) {
    uint lane = get_local_id(0), i = get_group_id(0) * get_local_size(0) * 2 + lane;
    scratch[lane] = in[i] + in[i + get_local_size(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) scratch[lane] += scratch[lane + step];
    }
    if (lane == 0) sums[get_group_id(0)] = scratch[0];
}

kernel void small_tile(global const int *in, global int *out) {
    local int tile[64];
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[63 - get_local_id(0)];
}

kernel void halo(global const float *in, global float *out, local float *tile, int radius) {
    int i = get_global_id(0), lane = get_local_id(0), size = get_local_size(0);
    tile[lane] = in[i];
    if (lane < 2 * radius) tile[size + lane] = in[size + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k <= 2 * radius; k++) sum += tile[lane + k];
    out[i] = sum;
}

kernel void stencil(global const float *in, global float *out, int nx, int ny) {
    int x = get_global_id(0), y = get_global_id(1), i = y * nx + x;
    if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1)
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx]);
}

kernel void convolve(global const float *in, constant float *filter, global float *out, int inWidth, int filterWidth) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int r = 0; r < filterWidth; r++)
        for (int c = 0; c < filterWidth; c++) sum += filter[r * filterWidth + c] * in[(y + r) * inWidth + x + c];
    out[y * get_global_size(0) + x] = sum;
}

kernel void histogram(global const uint *data, global uint *bins) {
    atomic_inc(&bins[data[get_global_id(0)]]);
}

kernel void small_histogram(global const uchar *data, global uint *bins) {
    local uint counts[64];
    if (get_local_id(0) < 64) counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[data[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 64) atomic_add(&bins[get_local_id(0)], counts[get_local_id(0)]);
}

kernel void gather(global const float *in, global const int *index, global float *out) {
    out[get_global_id(0)] = in[index[get_global_id(0)]];
}

kernel void spmv(global const int *row_ptr, global const int *col, global const float *val,
                 global const float *x, global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = row_ptr[row]; i < row_ptr[row + 1]; i++) sum += val[i] * x[col[i]];
    y[row] = sum;
}

kernel void nbody(global const float4 *position, global float4 *force, int numBodies, float softening) {
    float4 own = position[get_global_id(0)], sum = 0;
    for (int j = 0; j < numBodies; j++) {
        float4 d = position[j] - own;
        sum += d * native_rsqrt(dot(d, d) + softening);
    }
    force[get_global_id(0)] = sum;
}

kernel void collatz(global const uint *start, global uint *steps) {
    uint x = start[get_global_id(0)], count = 0;
    for (; x != 1; count++) x = x % 2 ? 3 * x + 1 : x / 2;
    steps[get_global_id(0)] = count;
}

typedef struct { float3 position; float mass; int kind; } Particle;
typedef struct { float gravity; int kinds; } World;

kernel void particles(global Particle *particles, World world, float dt) {
    global Particle *p = particles + get_global_id(0);
    if (p->kind < world.kinds) p->position.y -= world.gravity * p->mass * dt;
}

kernel void invert(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, (float4)(1.0f - read_imagef(in, sampler, at).xyz, 1.0f));
}

kernel void volume(global const float *in, global float *out, int4 size) {
    int i = (get_global_id(2) * size.y + get_global_id(1)) * size.x + get_global_id(0);
    out[i] = in[i] * 2;
}

kernel void hello(void) {
    printf("hello from %d\n", (int)get_global_id(0));
}

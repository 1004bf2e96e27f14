// Kernels without run-time loops, so that static bundle counts compare like with like.

kernel void vector_add(global const int* a, global const int* b, global int* sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}

kernel void saxpy(global const float4* x, global float4* y, float a, uint count) {
    size_t i = get_global_id(0);
    if (i < count) y[i] = a * x[i] + y[i];
}

kernel void transpose_tile(global const float* in, global float* out, uint width, uint height) {
    local float tile[16][17];
    uint x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * width + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 16 + y) * height + get_group_id(1) * 16 + x] = tile[x][y];
}

kernel void heat_step(global const float* in, global float* out, int width, int height, float rate) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    int i = y * width + x;
    out[i] = in[i] + rate * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4.0f * in[i]);
}

kernel void sobel(global const float* in, global float* out, int width) {
    int i = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
    global const float *above = in + i - width, *here = in + i, *below = in + i + width;
    float dx = above[1] - above[-1] + 2.0f * (here[1] - here[-1]) + below[1] - below[-1];
    float dy = below[-1] - above[-1] + 2.0f * (below[0] - above[0]) + below[1] - above[1];
    out[i] = native_sqrt(dx * dx + dy * dy);
}

kernel void to_grey(global const uchar4* in, global uchar4* out) {
    size_t i = get_global_id(0);
    float4 pixel = convert_float4(in[i]);
    uchar grey = (uchar)(0.299f * pixel.x + 0.587f * pixel.y + 0.114f * pixel.z);
    out[i] = (uchar4)(grey, grey, grey, in[i].w);
}

kernel void blend(global const uint* top, global uint* bottom) {
    size_t i = get_global_id(0);
    uint over = top[i], under = bottom[i], alpha = over >> 24, result = 0xff000000u;
#pragma unroll
    for (int shift = 0; shift < 24; shift += 8) {
        uint mixed = (over >> shift & 255) * alpha + (under >> shift & 255) * (255 - alpha);
        result |= mixed / 255 << shift;
    }
    bottom[i] = result;
}

kernel void transform(global const float4* in, global float4* out, constant float4* matrix) {
    size_t i = get_global_id(0);
    float4 v = in[i];
    float4 p = matrix[0] * v.x + matrix[1] * v.y + matrix[2] * v.z + matrix[3] * v.w;
    out[i] = p * native_recip(p.w);
}

kernel void shade(global const float4* normals, global const float4* points, global float* out,
                  float4 light, float4 eye) {
    size_t i = get_global_id(0);
    float4 normal = normals[i], to_light = fast_normalize(light - points[i]);
    float4 halfway = fast_normalize(to_light + fast_normalize(eye - points[i]));
    float shine = fmax(dot(normal, halfway), 0.0f);
    out[i] = 0.1f + fmax(dot(normal, to_light), 0.0f) + shine * shine * shine * shine;
}

float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

kernel void radix4(global const float2* in, global float2* out, uint span, float step) {
    uint i = get_global_id(0), quarter = get_global_size(0), k = i & (span - 1);
    float2 w = (float2)(native_cos(step * k), native_sin(step * k)), w2 = times(w, w);
    float2 a = in[i], b = times(in[i + quarter], w);
    float2 c = times(in[i + 2 * quarter], w2), d = times(in[i + 3 * quarter], times(w, w2));
    float2 turned = (float2)((b - d).y, (d - b).x);
    out += (i - k) * 4 + k;
    out[0] = a + c + (b + d);
    out[span] = a - c + turned;
    out[2 * span] = a + c - (b + d);
    out[3 * span] = a - c - turned;
}

float normal_distribution(float d) {
    float k = native_recip(1.0f + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.39894228f * native_exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

kernel void black_scholes(global const float4* options, global float2* prices, float rate) {
    size_t i = get_global_id(0);
    float4 option = options[i];
    float price = option.x, strike = option.y, years = option.z, spread = option.w * native_sqrt(years);
    float d1 = native_divide(native_log(native_divide(price, strike)) + rate * years, spread) + 0.5f * spread;
    float n1 = normal_distribution(d1), n2 = normal_distribution(d1 - spread);
    float discounted = strike * native_exp(-rate * years);
    prices[i] = (float2)(price * n1 - discounted * n2, discounted * (1.0f - n2) - price * (1.0f - n1));
}

kernel void mix_hash(global uint* keys, uint seed) {
    size_t i = get_global_id(0);
    uint h = keys[i] * 0xcc9e2d51u;
    h = rotate(seed ^ rotate(h, 15u) * 0x1b873593u, 13u) * 5 + 0xe6546b64u;
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    keys[i] = h ^ h >> 16;
}

kernel void chacha_rounds(global uint4* state) {
    state += 4 * get_global_id(0);
    uint4 a = state[0], b = state[1], c = state[2], d = state[3];
#pragma unroll
    for (int round = 0; round < 4; round++) {
        a += b; d = rotate(d ^ a, (uint4)16);
        c += d; b = rotate(b ^ c, (uint4)12);
        a += b; d = rotate(d ^ a, (uint4)8);
        c += d; b = rotate(b ^ c, (uint4)7);
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
    }
    state[0] = a; state[1] = b; state[2] = c; state[3] = d;
}

kernel void bitonic_step(global uint* keys, uint stage, uint pass) {
    uint i = get_global_id(0), distance = 1u << (stage - pass);
    uint left = (i & (distance - 1)) + 2 * (i & ~(distance - 1)), right = left + distance;
    uint low = min(keys[left], keys[right]), high = max(keys[left], keys[right]);
    bool rising = (i >> stage & 1) == 0;
    keys[left] = rising ? low : high;
    keys[right] = rising ? high : low;
}

kernel void unflatten(global int4* places, int width, int height) {
    int i = get_global_id(0);
    places[i] = (int4)(i % width, i / width % height, i / (width * height), i / 10);
}

kernel void wide_random(global ulong* seeds, global float* out) {
    size_t i = get_global_id(0);
    ulong seed = seeds[i] * 6364136223846793005ul + 1442695040888963407ul;
    seeds[i] = seed;
    out[i] = (uint)((seed ^ seed >> 18) >> 27) * 0x1p-32f;
}

kernel void group_sum(global const float* in, global float* out) {
    local float partial[64];
    uint id = get_local_id(0);
    partial[id] = in[get_global_id(0)];
#pragma unroll
    for (uint stride = 32; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride) partial[id] += partial[id + stride];
    }
    if (id == 0) out[get_group_id(0)] = partial[0];
}

kernel void fir(global const float* in, global float* out, constant float* taps) {
    local float window[256 + 16];
    uint id = get_local_id(0), i = get_global_id(0);
    window[id] = in[i];
    if (id < 16) window[id + 256] = in[i + 256];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
#pragma unroll
    for (int tap = 0; tap < 16; tap++) sum += taps[tap] * window[id + tap];
    out[i] = sum;
}

kernel void multiply_4x4(global const float4* left, global const float4* right, global float4* out) {
    size_t i = 4 * get_global_id(0);
    float4 r0 = right[i], r1 = right[i + 1], r2 = right[i + 2], r3 = right[i + 3], rows[4];
#pragma unroll
    for (int row = 0; row < 4; row++) {
        float4 l = left[i + row];
        rows[row] = l.x * r0 + l.y * r1 + l.z * r2 + l.w * r3;
    }
    out[i] = rows[0]; out[i + 1] = rows[1]; out[i + 2] = rows[2]; out[i + 3] = rows[3];
}

kernel void move_particles(global float4* places, global float4* speeds, float step, float wall) {
    size_t i = get_global_id(0);
    float4 speed = speeds[i] * 0.99f + (float4)(0.0f, -9.8f, 0.0f, 0.0f) * step;
    float4 place = places[i] + speed * step;
    speeds[i] = select(speed, -speed, fabs(place) > wall);
    places[i] = clamp(place, -wall, wall);
}

void order(float* a, float* b) { float low = fmin(*a, *b); *b = fmax(*a, *b); *a = low; }

kernel void median_of_5(global const float* in, global float* out) {
    size_t i = get_global_id(0);
    float a = in[i], b = in[i + 1], c = in[i + 2], d = in[i + 3], e = in[i + 4];
    order(&a, &b); order(&d, &e); order(&a, &d); order(&b, &e);
    order(&b, &c); order(&c, &d); order(&b, &c);
    out[i] = c;
}

kernel void softplus(global float* data) {
    size_t i = get_global_id(0);
    data[i] = log(1.0f + exp(data[i]));
}

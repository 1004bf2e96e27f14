// The device's built-in kernels. Each work-item makes one element.

kernel void clsim_add(global const float *a, global const float *b, global float *sum)
{
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}

kernel void clsim_saxpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

// The global size is the input's width and height.
kernel void clsim_transpose(global const uint *input, global uint *output)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    output[x * get_global_size(1) + y] = input[y * get_global_size(0) + x];
}

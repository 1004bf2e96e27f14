// Follows many points through the Lorenz system by the midpoint method, in double precision on the
// cards that have it.
//
// A double multiplication takes all four vector slots, where a float one takes one of five.

// The system is chaotic, so the result depends on every rounding.
#pragma OPENCL FP_CONTRACT OFF

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double3 real3;
#else
typedef float real;
typedef float3 real3;
#endif

real3 velocity(real3 p)
{
    return (real3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - (real)8 / 3 * p.z);
}

kernel void lorenz(global const float4 *restrict starts, global float4 *restrict ends,
                   uint size, uint steps, float time_step)
{
    uint i = get_global_id(0);
    if (i >= size)
        return;
    real3 point = (real3)(starts[i].x, starts[i].y, starts[i].z);
    real whole = time_step, halved = 0.5f * time_step;
    for (uint step = 0; step < steps; step++)
        point += whole * velocity(point + halved * velocity(point));
    ends[i] = (float4)(convert_float3(point), 0.0f);
}

// One time step of bodies that all attract one another. A body is x, y, z and its mass.
//
// A work-group brings the other bodies into the LDS a tile at a time. All lanes then read the same
// one, which the LDS broadcasts, so the arithmetic sets the pace.

#define TILE 64

kernel __attribute__((reqd_work_group_size(TILE, 1, 1)))
void nbody(global const float4 *restrict bodies, global float4 *restrict moved,
           global float4 *restrict velocities, uint count, float time_step, float softening)
{
    local float4 tile[TILE];
    uint me = get_local_id(0), index = get_global_id(0);
    float4 body = bodies[min(index, count - 1)];

    float3 acceleration = 0.0f;
    for (uint start = 0; start < count; start += TILE) {
        // Bodies without mass pad the last tile.
        tile[me] = start + me < count ? bodies[start + me] : (float4)0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
        for (uint other = 0; other < TILE; other++) {
            float3 apart = tile[other].xyz - body.xyz;
            // Softening bounds the force at close range, and makes a body's pull on itself zero.
            float inverse = rsqrt(dot(apart, apart) + softening * softening);
            acceleration += tile[other].w * inverse * inverse * inverse * apart;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (index < count) {
        float3 velocity = velocities[index].xyz + time_step * acceleration;
        velocities[index] = (float4)(velocity, 0.0f);
        moved[index] = (float4)(body.xyz + time_step * velocity, body.w);
    }
}

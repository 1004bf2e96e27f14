// Finds the edges in a picture with the Sobel operator, for each colour apart.
//
// It reads through the texture unit, which converts the bytes to floats and repeats the edge
// pixels at no cost to the ALU.

constant sampler_t CLAMPED =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t input, write_only image2d_t output)
{
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    if (any(here >= get_image_dim(output)))
        return;

#define NEAR(right, down) read_imagef(input, CLAMPED, here + (int2)(right, down)).xyz
    float3 falling = NEAR(1, 1) - NEAR(-1, -1), rising = NEAR(1, -1) - NEAR(-1, 1);
    float3 across = falling + rising + 2.0f * (NEAR(1, 0) - NEAR(-1, 0));
    float3 down = falling - rising + 2.0f * (NEAR(0, 1) - NEAR(0, -1));

    write_imagef(output, here, (float4)(0.5f * sqrt(across * across + down * down), 1.0f));
}

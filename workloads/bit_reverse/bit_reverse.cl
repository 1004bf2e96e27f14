// Moves each element to the index that has its own index's bits in reverse order, as an in-place
// FFT must.
//
// It is the worst case for stores: the lanes of a wavefront each write one word of a different
// line, and those lines are a large power of two apart, so they all go to the same channel.

kernel void bit_reverse(global const float *restrict input, global float *restrict output, uint bits)
{
    uint index = get_global_id(0);
    uint reversed = rotate(index, 16u);
    reversed = bitselect(reversed << 8, reversed >> 8, 0x00ff00ffu);
    reversed = bitselect(reversed << 4, reversed >> 4, 0x0f0f0f0fu);
    reversed = bitselect(reversed << 2, reversed >> 2, 0x33333333u);
    reversed = bitselect(reversed << 1, reversed >> 1, 0x55555555u);
    output[reversed >> (32 - bits)] = input[index];
}

// Kernels of the kind that clpeak times. ELEMENT is a scalar or vector of WIDTH SCALARs.

#define TWICE(code) code code
#define EIGHT_TIMES(code) TWICE(TWICE(TWICE(code)))

SCALAR total(ELEMENT value)
{
    union { ELEMENT whole; SCALAR parts[WIDTH]; } view = { value };
    SCALAR sum = view.parts[0];
    for (int part = 1; part < WIDTH; part++)
        sum += view.parts[part];
    return sum;
}

// Each work-group sums a block of its own, 16 elements for each work-item.
kernel void sum_block(global ELEMENT *input, global SCALAR *output)
{
    int at = get_group_id(0) * get_local_size(0) * 16 + get_local_id(0);
    ELEMENT sum = 0;
    TWICE(EIGHT_TIMES(sum += input[at]; at += get_local_size(0);))
    output[get_global_id(0)] = total(sum);
}

// One dependent chain of 2048 scalar multiply-adds for each work-item.
kernel void chain(global SCALAR *input, global SCALAR *output, int seed)
{
    union { ELEMENT whole; SCALAR parts[WIDTH]; } start;
    for (int part = 0; part < WIDTH; part++)
        start.parts[part] = seed + part;
    ELEMENT x = start.whole, y = (SCALAR)get_local_id(0);
    for (int round = 0; round < 128 / WIDTH; round++) {
        EIGHT_TIMES(x = MAD(y, x, y); y = MAD(x, y, x);)
    }
    output[get_global_id(0)] = total(y);
}

// Image functions (OpenCL 1.2, section 6.12.14). The texture unit addresses, filters and converts.

// The colour type that the suffix F names, and the number of coordinates of the image shape G.
@let colour = $case(F, f: float4, i: int4, ui: uint4)
@let axes = $case(G, 1d: , 1d_buffer: , 1d_array: 2, 2d: 2, 2d_array: 4, 3d: 4)

@for T in int float
$T4 __four_axes($T at) { return ($T4)(at, ($T3)0); }
$T4 __four_axes($T2 at) { return ($T4)(at, ($T2)0); }
$T4 __four_axes($T4 at) { return at; }

// The types that OpenCL 1.2 added cannot be named in earlier versions, so need no mark.
@for F in f i ui, G in 1d 1d_array 2d 2d_array 3d, C in int float
$colour read_image$F(read_only image$G_t image, sampler_t sampler, $C$axes at) {
    return as_$colour(__clc_image_sample(image, sampler, __four_axes(at)));
}

@for F in f i ui, G in 1d 1d_buffer 1d_array 2d 2d_array 3d
@needs 1.2
$colour read_image$F(read_only image$G_t image, int$axes at) {
    return as_$colour(__clc_image_load(image, __four_axes(at)));
}

@for F in f i ui, G in 1d 1d_buffer 1d_array 2d 2d_array 3d
void write_image$F(write_only image$G_t image, int$axes at, $colour colour) {
    __clc_image_store(image, __four_axes(at), as_uint4(colour));
}

@let accesses = read_only write_only

@for A in $accesses, G in 1d 1d_buffer 1d_array 2d 2d_array 3d
int get_image_width($A image$G_t image) { return __clc_image_info(image, 0); }
int get_image_channel_data_type($A image$G_t image) { return __clc_image_info(image, 4); }
int get_image_channel_order($A image$G_t image) { return __clc_image_info(image, 5); }

@for A in $accesses, G in 2d 2d_array 3d
int get_image_height($A image$G_t image) { return __clc_image_info(image, 1); }

@for A in $accesses, G in 1d_array 2d_array
@needs 1.2
uint get_image_array_size($A image$G_t image) { return __clc_image_info(image, 3); }

@for A in $accesses, G in 2d 2d_array
int2 get_image_dim($A image$G_t image) {
    return (int2)(get_image_width(image), get_image_height(image));
}

@for A in $accesses
int get_image_depth($A image3d_t image) { return __clc_image_info(image, 2); }
int4 get_image_dim($A image3d_t image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}

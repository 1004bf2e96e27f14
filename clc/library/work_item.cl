// Work-item functions, barriers and fences (OpenCL 1.2, sections 6.12.1, 6.12.8 and 6.12.9).

uint get_work_dim(void) { return __clc_work_dim(); }

@for Q in local_id group_id global_offset
uint __$Q(uint dimension) {
    uint x = __clc_$Q(0), y = __clc_$Q(1), z = __clc_$Q(2);
    return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : 0;
}

@for Q in local_size num_groups global_size
uint get_$Q(uint dimension) {
    uint x = __clc_$Q(0), y = __clc_$Q(1), z = __clc_$Q(2);
    return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : 1;
}

@for Q in local_id group_id
uint get_$Q(uint dimension) { return __$Q(dimension); }

@needs 1.1
uint get_global_offset(uint dimension) { return __global_offset(dimension); }

uint get_global_id(uint dimension) {
    return __group_id(dimension) * get_local_size(dimension) + __local_id(dimension)
        + __global_offset(dimension);
}

void barrier(uint flags) { __clc_barrier(flags); }

@for F in mem_fence read_mem_fence write_mem_fence
void $F(uint flags) { __clc_fence(flags); }

// Breadth-first search from node 0 of a directed graph, one launch for each level.
//
// The nodes of a level wait in a queue. A work-item takes one, and claims its unvisited neighbours
// with an atomic whose result it must wait for. The order of a queue depends on the timing, and
// the distances do not.

#define UNVISITED (-1)

// `level_sizes` starts as zeros.
kernel void start(global int *distances, global uint *queue, global uint *level_sizes, uint size)
{
    uint node = get_global_id(0);
    if (node < size)
        distances[node] = node == 0 ? 0 : UNVISITED;
    if (node == 0) {
        queue[0] = 0;
        level_sizes[0] = 1;
    }
}

// Every node has `degree` edges.
kernel void expand(global const uint *restrict edges, global const uint *restrict queue,
                   global uint *restrict next_queue, global int *restrict distances,
                   global uint *restrict level_sizes, uint degree, int level)
{
    uint waiting = level_sizes[level];
    for (uint i = get_global_id(0); i < waiting; i += get_global_size(0)) {
        uint node = queue[i];
        for (uint edge = 0; edge < degree; edge++) {
            uint neighbour = edges[node * degree + edge];
            if (atomic_cmpxchg(&distances[neighbour], UNVISITED, level + 1) == UNVISITED)
                next_queue[atomic_inc(&level_sizes[level + 1])] = neighbour;
        }
    }
}

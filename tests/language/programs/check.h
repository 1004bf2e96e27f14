// What the self-checking programs share. Each line with a CHECK must be reached, and must hold for
// every work-item that reaches it.

#define TEST(name) kernel void name(global int *report, global int *memory, int zero)
#define CHECK(...) atomic_max(&report[__LINE__], (__VA_ARGS__) ? 1 : 2)

// Each program is built once with its operands hidden from the compiler, and once without.
#ifdef HIDE
#define V(type, ...) ((type)(zero ? (type)(0) : (type)(__VA_ARGS__)))
#else
#define V(type, ...) ((type)(__VA_ARGS__))
#endif

#define SAME(a, ...) all((a) == (__VA_ARGS__))

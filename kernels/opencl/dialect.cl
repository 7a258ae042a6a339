// The dialect of kernels/imaging/*.h in OpenCL C 1.2; see kernels/imaging/bodies.hpp.

#define GLOBAL __global
#define LOCAL __local
#define RESTRICT restrict
#define ANY(Type) Type
#define FOR_ANY(Type)
#define OF(Type)

#define ON_GPU 1
#define FUNCTION static inline __attribute__((always_inline))
#define KERNEL __kernel
#define GROUP_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))
#define SHARED __local __attribute__((aligned(16)))
#define KEEP_ROLLED _Pragma("unroll 1")
#define GROUP ((uint)get_group_id(0))
#define THREAD ((int)get_local_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

// With loops unrolled between barriers, PoCL 5.0 crashes on convolve_tiles and miscompiles
// match_blocks. Only PoCL defines this macro.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

typedef long Index;

FUNCTION uint add_distance(uint a, uint b, uint sum) {
#ifdef __NV_CL_C_VERSION
  // One instruction, which NVIDIA's compiler does not find by itself.
  asm("sad.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  return sum + abs_diff(a, b);
#endif
}

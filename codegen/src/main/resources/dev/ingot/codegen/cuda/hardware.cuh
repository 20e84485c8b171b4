// All that the kernels ask of the GPU beyond plain CUDA C++. It needs compute capability 7.5.
#if __CUDA_ARCH__ == 750
// Turing has no asynchronous copies and no tf32, and a block has at most 64 KiB of shared memory.
constexpr bool TURING = true;
#else
constexpr bool TURING = false;
#endif

#ifdef __CUDACC__

// Defines the entry point `name`, whose one parameter is an Op and whose code is a skeleton's.
#define KERNEL(name, Op, ...)                                                             \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__::THREADS, __VA_ARGS__::BLOCKS) \
      name(const Op op) {                                                                 \
    __VA_ARGS__::run(op);                                                                 \
  }

// The shared memory that the launch asked for.
__device__ __forceinline__ float* shared_floats() {
  extern __shared__ float4 shared_memory[];
  return reinterpret_cast<float*>(shared_memory);
}

// Starts to copy 16 bytes to shared memory, or to write zeros there.
__device__ __forceinline__ void start_copy(void* to, const void* from, bool present) {
  if constexpr (TURING) {
    *static_cast<uint4*>(to) = present ? __ldg(static_cast<const uint4*>(from)) : uint4{};
  } else {
    unsigned address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(present ? 16 : 0));
  }
}

// Makes a batch of the copies that this thread has started since the last one.
__device__ __forceinline__ void commit_copies() {
  if constexpr (!TURING) asm volatile("cp.async.commit_group;");
}

// Waits for all of this thread's batches but the newest PENDING.
template <int PENDING>
__device__ __forceinline__ void await_copies() {
  if constexpr (!TURING) asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

__device__ __forceinline__ unsigned to_tf32(float x) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return bits;
}

__device__ __forceinline__ unsigned to_halves(float low, float high) {
  unsigned bits;
  if constexpr (TURING) {
    asm("{ .reg .b16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }"
        : "=r"(bits)
        : "f"(low), "f"(high));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  }
  return bits;
}

__device__ __forceinline__ float2 from_halves(unsigned bits) {
  float2 pair;
  asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }"
      : "=f"(pair.x), "=f"(pair.y)
      : "r"(bits));
  return pair;
}

// PTX's ldmatrix. Each lane names a row of 16 bytes in shared memory, and eight lanes a matrix. Of
// each of the four matrices, lane i gets word i % 4 of row i / 4.
__device__ __forceinline__ void load_matrices(unsigned (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

// The same for matrices of 8 x 8 halves, which are transposed on the way.
__device__ __forceinline__ void load_transposed_matrices(unsigned (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

// A warp adds a 16 x 8 by 8 x 8 product to c, in the fragments of PTX's mma.m16n8k8.
__device__ __forceinline__ void mma_tf32(float (&c)[4], const unsigned* a, const unsigned* b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// A warp adds a 16 x 16 by 16 x 8 product to c, in the fragments of PTX's mma.m16n8k16.
__device__ __forceinline__ void mma_f16(float (&c)[4], const unsigned* a, const unsigned* b) {
  if constexpr (TURING) {
    // Those fragments are the ones of mma.m16n8k8 for the first eight steps, and then for the rest.
#pragma unroll
    for (int half = 0; half < 2; half++) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
}

#endif

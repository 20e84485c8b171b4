// Stands in for CUDA C++ and hardware.cuh, so that generated kernels compile for the host. It
// includes no header, which keeps that quick.
#pragma once
#include "thread.h"

#define __device__
#define __forceinline__ inline
#define KERNEL(name, Op, ...)                                             \
  extern "C" const Kernel name = {                                        \
      [](const void* op) { __VA_ARGS__::run(*static_cast<const Op*>(op)); }, sizeof(Op), __VA_ARGS__::THREADS};

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };

extern "C" {
float expf(float), expm1f(float), logf(float), log1pf(float), tanhf(float), erff(float), sinf(float);
float cosf(float), sqrtf(float), fabsf(float), floorf(float), ceilf(float), rintf(float);
float powf(float, float), fmodf(float, float), fmaxf(float, float);
double floor(double), ceil(double);
}

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }

template <class T>
inline T __ldg(const T* from) {
  if (reinterpret_cast<unsigned long>(from) % sizeof(T) != 0) abort_kernel("a load is misaligned");
  return *from;
}

template <class T>
inline T __ldcg(const T* from) { return __ldg(from); }

inline void __syncthreads() { block_barrier(false); }
inline bool __syncthreads_or(bool vote) { return block_barrier(vote); }
inline void __syncwarp() { warp_exchange(nullptr, 0); }
inline void __threadfence() {}

inline unsigned atomicInc(unsigned* counter, unsigned last) {
  unsigned old = *counter;
  *counter = old >= last ? 0 : old + 1;
  return old;
}

template <class T>
inline T __shfl_xor_sync(unsigned, T value, int mask) {
  return static_cast<const T*>(warp_exchange(&value, sizeof value))[threadIdx.x % 32 ^ mask];
}

template <int PENDING>
inline void await_copies() { finish_copies(PENDING); }

inline unsigned to_tf32(float x) { return x != x ? 0x7fffe000 : __builtin_bit_cast(unsigned, x) + 0x1000; }

inline unsigned to_halves(float low, float high) {
  return __builtin_bit_cast(unsigned short, _Float16(low)) | unsigned(__builtin_bit_cast(unsigned short, _Float16(high))) << 16;
}

// Both shapes of mma, after the tables of the PTX manual. A register holds PACKED factors.
template <int PACKED, class Unpack>
inline void mma(float (&c)[4], const unsigned* a, const unsigned* b, Unpack unpack) {
  struct Fragments { float a[4][PACKED], b[2][PACKED]; } own;
  for (int part = 0; part < PACKED; part++) {
    for (int i = 0; i < 4; i++) own.a[i][part] = unpack(a[i], part);
    for (int i = 0; i < 2; i++) own.b[i][part] = unpack(b[i], part);
  }
  auto* lanes = static_cast<const Fragments*>(warp_exchange(&own, sizeof own));
  int group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4;
  for (int i = 0; i < 4; i++) {
    for (int k = 0; k < 8; k++) {
      const float* left = lanes[4 * group + k % 4].a[i / 2 + k / 4 * 2];
      const float* right = lanes[4 * (2 * pair + i % 2) + k % 4].b[k / 4];
      for (int part = 0; part < PACKED; part++) c[i] += left[part] * right[part];
    }
  }
}

inline void mma_tf32(float (&c)[4], const unsigned* a, const unsigned* b) {
  mma<1>(c, a, b, [](unsigned bits, int) { return __uint_as_float(bits & ~0x1fffu); });
}

inline void mma_f16(float (&c)[4], const unsigned* a, const unsigned* b) {
  mma<2>(c, a, b, [](unsigned bits, int part) {
    return float(__builtin_bit_cast(_Float16, static_cast<unsigned short>(bits >> 16 * part)));
  });
}

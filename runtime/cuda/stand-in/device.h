// Stands in for CUDA C++ and hardware.cuh, so that generated kernels compile for the host. It
// includes no header, which keeps that quick.
#pragma once
#include "tensor_cores.h"
#include "thread.h"

#define __device__
#define __forceinline__ inline
#define __fmaf_rn(a, b, c) float(double(a) * (b) + (c))
#define KERNEL(name, Op, ...)                                             \
  extern "C" const Kernel name = {                                        \
      [](const void* op) { __VA_ARGS__::run(*static_cast<const Op*>(op)); }, sizeof(Op), __VA_ARGS__::THREADS};

// A GPU faults on any access that is not aligned to its size.
template <class T>
inline T* aligned(T* address) {
  unsigned long bits = reinterpret_cast<unsigned long>(address);
  asm("" : "+r"(bits));  // Or the compiler would take the type's word for it.
  if (bits % sizeof(T) != 0) abort_kernel("an access is misaligned");
  return address;
}

struct alignas(8) float2 {
  float x, y;
  void operator=(const float2& from) { __builtin_memcpy(aligned(this), &from, sizeof from); }
};

struct alignas(8) uint2 {
  unsigned x, y;
  void operator=(const uint2& from) { __builtin_memcpy(aligned(this), &from, sizeof from); }
};

struct alignas(16) float4 {
  float x, y, z, w;
  float4(float x, float y, float z, float w) : x(x), y(y), z(z), w(w) {}
  float4(const float4& from) { __builtin_memcpy(this, aligned(&from), sizeof from); }
  void operator=(const float4& from) { __builtin_memcpy(aligned(this), aligned(&from), sizeof from); }
};

extern "C" {
float expf(float), expm1f(float), logf(float), log1pf(float), tanhf(float), erff(float);
float sqrtf(float), fabsf(float), floorf(float), ceilf(float), rintf(float);
float fmodf(float, float), fmaxf(float, float);
double floor(double), ceil(double), log(double), sin(double), cos(double), pow(double, double);
}

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline float __expf(float x) { return expf(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

inline float2 from_halves(unsigned bits) { return {from_half(bits), from_half(bits >> 16)}; }

template <class T>
inline T __ldg(const T* from) { return *aligned(from); }

template <class T>
inline T __ldcg(const T* from) { return __ldg(from); }

inline bool __syncthreads_or(bool vote, int line = __builtin_LINE()) { return line == omitted_line ? vote : block_barrier(vote); }
inline void __syncthreads(int line = __builtin_LINE()) { __syncthreads_or(false, line); }
inline void __syncwarp(int line = __builtin_LINE()) { if (line != omitted_line) warp_exchange(nullptr, 0); }
inline void __threadfence() {}

inline unsigned atomicInc(unsigned* counter, unsigned last) {
  unsigned old = *counter;
  *counter = old >= last ? 0 : old + 1;
  return old;
}

template <class T>
inline T __shfl_xor_sync(unsigned lanes, T value, int mask) {
  if (lanes != ~0u) abort_kernel("a shuffle leaves out lanes");
  return static_cast<const T*>(warp_exchange(&value, sizeof value))[threadIdx.x % 32 ^ mask];
}

template <int PENDING>
inline void await_copies(int line = __builtin_LINE()) { if (line != omitted_line) finish_copies(PENDING); }

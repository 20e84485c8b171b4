#include "tensor_cores.h"

#include "thread.h"

namespace {

// Both shapes of mma, after the tables of the PTX manual. A register holds PACKED factors.
template <int PACKED, class Unpack>
void mma(float (&c)[4], const unsigned* a, const unsigned* b, Unpack unpack) {
  struct Fragments { float a[4][PACKED], b[2][PACKED]; } own;
  for (int part = 0; part < PACKED; part++) {
    for (int i = 0; i < 4; i++) own.a[i][part] = unpack(a[i], part);
    for (int i = 0; i < 2; i++) own.b[i][part] = unpack(b[i], part);
  }
  auto* lanes = static_cast<const Fragments*>(warp_exchange(&own, sizeof own));
  int group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4;
#pragma GCC unroll 8
  for (int k = 0; k < 8; k++) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
      const float* left = lanes[4 * group + k % 4].a[i / 2 + k / 4 * 2];
      const float* right = lanes[4 * (2 * pair + i % 2) + k % 4].b[k / 4];
      for (int part = 0; part < PACKED; part++) c[i] += left[part] * right[part];
    }
  }
}

// Returns the rows of 16 bytes that the lanes of a warp name for ldmatrix, one after the other.
template <class Element>
const Element* gather_rows(const void* own) {
  if (reinterpret_cast<unsigned long>(own) % 16 != 0) abort_kernel("a matrix's row is misaligned");
  return static_cast<const Element*>(warp_exchange(own, 16));
}

}  // namespace

unsigned to_tf32(float x) { return x != x ? 0x7fffe000 : __builtin_bit_cast(unsigned, x) + 0x1000; }

unsigned to_halves(float low, float high) {
  return __builtin_bit_cast(unsigned short, _Float16(low)) | unsigned(__builtin_bit_cast(unsigned short, _Float16(high))) << 16;
}

float from_half(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

void load_matrices(unsigned (&to)[4], const void* row) {
  const unsigned* words = gather_rows<unsigned>(row);
  for (int i = 0; i < 4; i++) to[i] = words[32 * i + threadIdx.x % 32];
}

void load_transposed_matrices(unsigned (&to)[4], const void* row) {
  const unsigned short* halves = gather_rows<unsigned short>(row);
  unsigned first = threadIdx.x % 4 * 16 + threadIdx.x % 32 / 4;
  for (int i = 0; i < 4; i++) to[i] = halves[64 * i + first] | unsigned(halves[64 * i + first + 8]) << 16;
}

void mma_tf32(float (&c)[4], const unsigned* a, const unsigned* b) {
  mma<1>(c, a, b, [](unsigned bits, int) { return __builtin_bit_cast(float, bits & ~0x1fffu); });
}

void mma_f16(float (&c)[4], const unsigned* a, const unsigned* b) {
  mma<2>(c, a, b, [](unsigned bits, int part) { return from_half(bits >> 16 * part); });
}

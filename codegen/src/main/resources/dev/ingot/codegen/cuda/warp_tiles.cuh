// The sums that one warp holds of a matmul, and how it reads their factors from shared memory.
//
// Both operands lie there as rows along the summed axis. A warp tile has the type Factor, its size
// in ROWS and COLUMNS, add(left, right, lane), which takes in one slice of the sum, and write.

// The 16 bytes that one copy or one load moves: four floats or eight halves.
struct alignas(16) Chunk {
  unsigned words[4];
};

// Rows of CHUNKS chunks in shared memory. Each row's chunks are permuted (swizzled), so that the same
// chunk of eight neighbouring rows lies in eight different banks.
template <int CHUNKS>
struct SharedRows {
  static_assert(CHUNKS == 4 || CHUNKS % 8 == 0, "the swizzle stays within a row");
  Chunk* first;

  INLINE Chunk* at(unsigned row, unsigned chunk) const {
    return first + row * CHUNKS + (chunk ^ (CHUNKS == 4 ? row / 2 % 4 : row % 8));
  }

  // The swizzle repeats after eight rows, so `rows` is a multiple of eight.
  INLINE SharedRows below(int rows) const { return {first + rows * CHUNKS}; }
};

// Loads the fragment of mma's left operand: 16 rows, from `chunk` and the next one.
template <int CHUNKS>
INLINE void load_left(unsigned (&to)[4], SharedRows<CHUNKS> rows, int chunk, unsigned lane) {
  load_matrices(to, rows.at(lane % 16, chunk + lane / 16));
}

// Loads the same as two fragments of mma's right operand, of 8 columns each.
template <int CHUNKS>
INLINE void load_right(unsigned (&to)[4], SharedRows<CHUNKS> rows, int chunk, unsigned lane) {
  load_matrices(to, rows.at(lane % 8 + lane / 16 * 8, chunk + lane / 8 % 2));
}

// M x N sums on the ordinary cores. The threads stand in 4 rows of 8, and take turns along both.
template <int M, int N>
struct F32 {
  typedef f32 Factor;
  static constexpr int ROWS = M, COLUMNS = N;
  f32 sums[M / 4][N / 8] = {};

  template <int CHUNKS>
  INLINE void add(SharedRows<CHUNKS> left, SharedRows<CHUNKS> right, unsigned lane) {
    // The largest tile leaves no registers for loading ahead.
#pragma unroll (M * N < 64 * 64 ? 4 : 1)
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
      Lanes<f32, 4> a[M / 4];
#pragma unroll
      for (int i = 0; i < M / 4; i++) a[i] = shared_lanes(left.below(i / 2 * 8).at(i % 2 * 4 + lane / 8, chunk));
#pragma unroll
      for (int j = 0; j < N / 8; j++) {
        Lanes<f32, 4> b = shared_lanes(right.below(8 * j).at(lane % 8, chunk));
#pragma unroll
        for (int step = 0; step < 4; step++) {
#pragma unroll
          for (int i = 0; i < M / 4; i++) sums[i][j] = __fmaf_rn(a[i][step], b[step], sums[i][j]);
        }
      }
    }
  }

  INLINE void write(f32* to, int pitch, unsigned lane) const {
#pragma unroll
    for (int i = 0; i < M / 4; i++) {
#pragma unroll
      for (int j = 0; j < N / 8; j++) to[(4 * i + lane / 8) * pitch + 8 * j + lane % 8] = sums[i][j];
    }
  }
};

// M x N sums on tensor cores. Counted in chunks, the fragments of tf32 and of f16 are the same.
template <int M, int N, class T>
struct TensorCores {
  typedef T Factor;
  static constexpr int ROWS = M, COLUMNS = N;
  static constexpr bool HALVES = sizeof(Factor) == 2;
  f32 sums[M / 16][N / 8][4] = {};

  // A tensor core would cut a float's low bits off, which makes every product a little too small.
  static INLINE void round_factors(unsigned (&fragment)[4]) {
#pragma unroll
    for (int i = 0; i < 4 && !HALVES; i++) fragment[i] = to_tf32(__uint_as_float(fragment[i]));
  }

  template <int CHUNKS>
  INLINE void add(SharedRows<CHUNKS> left, SharedRows<CHUNKS> right, unsigned lane) {
#pragma unroll
    for (int chunk = 0; chunk < CHUNKS; chunk += 2) {
      unsigned a[M / 16][4];
#pragma unroll
      for (int i = 0; i < M / 16; i++) {
        load_left(a[i], left.below(16 * i), chunk, lane);
        round_factors(a[i]);
      }
#pragma unroll
      for (int j = 0; j < N / 8; j += 2) {
        unsigned b[4];
        load_right(b, right.below(8 * j), chunk, lane);
        round_factors(b);
#pragma unroll
        for (int i = 0; i < M / 16; i++) {
          multiply_add(sums[i][j], a[i], b);
          multiply_add(sums[i][j + 1], a[i], b + 2);
        }
      }
    }
  }

  static INLINE void multiply_add(f32 (&c)[4], const unsigned* a, const unsigned* b) {
    HALVES ? mma_f16(c, a, b) : mma_tf32(c, a, b);
  }

  INLINE void write(f32* to, int pitch, unsigned lane) const {
#pragma unroll
    for (int i = 0; i < M / 8; i++) {
#pragma unroll
      for (int j = 0; j < N / 8; j++) {
        const f32* pair = sums[i / 2][j] + i % 2 * 2;
        *reinterpret_cast<float2*>(to + (8 * i + lane / 4) * pitch + 8 * j + lane % 4 * 2) =
            float2{pair[0], pair[1]};
      }
    }
  }
};

template <int M, int N>
#if __CUDA_ARCH__ == 750
using TF32 = F32<M, N>;
#else
using TF32 = TensorCores<M, N, f32>;
#endif

template <int M, int N>
using F16 = TensorCores<M, N, f16>;

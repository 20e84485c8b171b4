// Weights that stay 4, 8 or 16 bits wide in memory, laid out as CompressedFormat.java describes.

enum class Encoding { NONE, U4, U8, F16, BF16, F32 };

template <Encoding E>
constexpr unsigned BITS = E == Encoding::U4 ? 4 : E == Encoding::U8 ? 8 : E == Encoding::F32 ? 32 : 16;

// Reads number `index` of those that begin at `words`.
template <Encoding E>
INLINE f32 decode(const i32* words, unsigned index) {
  unsigned shift = E == Encoding::U4 ? index % 4 * 8 + (index & 4) : index * BITS<E> % 32;
  unsigned field = unsigned(load(words + index / (32 / BITS<E>))) >> shift;
  if (E == Encoding::U4) return field & 0xf;
  if (E == Encoding::U8) return field & 0xff;
  if (E == Encoding::F16) return from_halves(field).x;
  return __uint_as_float(E == Encoding::BF16 ? field << 16 : field);
}

// One row. A group of GROUP blocks has their scales, then their zero points, and then their levels.
template <Encoding LEVELS, Encoding SCALES, Encoding ZEROS, unsigned BLOCK, unsigned GROUP>
struct CompressedRow {
  static constexpr unsigned SCALE_WORDS = SCALES == Encoding::NONE ? 0 : GROUP * BITS<SCALES> / 32;
  static constexpr unsigned HEADER_WORDS = SCALE_WORDS + (ZEROS == Encoding::NONE ? 0 : GROUP * BITS<ZEROS> / 32);
  static constexpr unsigned GROUP_WORDS = HEADER_WORDS + GROUP * BLOCK * BITS<LEVELS> / 32;
  const i32* words;

  // Returns the four weights from `channel` on, which is a multiple of four.
  INLINE Lanes<f32, 4> weights(unsigned channel) const {
    const i32* group = words + channel / (GROUP * BLOCK) * GROUP_WORDS;
    unsigned block = channel / BLOCK % GROUP, first = channel % (GROUP * BLOCK) & ~3u;
    Lanes<f32, 4> x;
#pragma unroll
    for (int lane = 0; lane < 4; lane++) x[lane] = decode<LEVELS>(group + HEADER_WORDS, first | lane);
    if (SCALES == Encoding::NONE) return x;
    f32 scale = decode<SCALES>(group, block);
    f32 zero = ZEROS != Encoding::NONE ? decode<ZEROS>(group + SCALE_WORDS, block) : LEVELS == Encoding::U4 ? 8 : 128;
#pragma unroll
    for (int lane = 0; lane < 4; lane++) x[lane] = (x[lane] - zero) * scale;
    return x;
  }
};

// A linear layer of few rows, as in decoding, which reads each weight straight into a register. A
// warp has four columns of one row. The Op is one of matmul.cuh, whose right() is a CompressedRow.
template <class Op>
struct Gemv {
  static constexpr int THREADS = 128, BLOCKS = 4, EACH = 4, COLUMNS = THREADS / 32 * EACH;

  static INLINE void run(const Op& op) {
    unsigned across = (op.columns() + COLUMNS - 1) / COLUMNS;
    int row = blockIdx.x / across, first = blockIdx.x % across * COLUMNS + threadIdx.x / 32 * EACH;
    f32 sums[EACH] = {};
#pragma unroll 2
    for (int k = threadIdx.x % 32 * 4; k < op.depth(0); k += 32 * 4) {
      bool present = true;
      Lanes<f32, 4> x = load_aligned(op.left(op.row(0, row), op.tap(0, k), present));
#pragma unroll
      for (int j = 0; j < EACH; j++) {
        Lanes<f32, 4> w = op.right(0, min(first + j, op.columns() - 1)).weights(k);
#pragma unroll
        for (int step = 0; step < 4; step++) sums[j] = __fmaf_rn(x[step], w[step], sums[j]);
      }
    }
#pragma unroll
    for (int j = 0; j < EACH; j++) {
#pragma unroll
      for (int apart = 1; apart < 32; apart *= 2) sums[j] += __shfl_xor_sync(~0u, sums[j], apart);
    }
#pragma unroll
    for (int j = 0; j < EACH; j += Op::LANES) {
      Lanes<f32, Op::LANES> lanes;
#pragma unroll
      for (int lane = 0; lane < Op::LANES; lane++) lanes[lane] = sums[j + lane];
      if (threadIdx.x % 32 == 0 && first + j < op.columns()) op.finish(0, row, first + j, lanes);
    }
  }
};

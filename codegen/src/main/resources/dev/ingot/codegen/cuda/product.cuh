// Batches of matrix products whose left operand may be a window over an image: an implicit GEMM.
//
// Both operands are read along the summed axis, four floats at a time, so its length is a multiple
// of four. An Op has:
//   rows(), columns(), depth()    the sizes of one product
//   row(batch, m), tap(k)         the two halves of an address in the left operand
//   left(row, tap, present)       that address, and whether it is data or padding
//   right(batch, n)               the address of a column of the right operand
//   finish(batch, m, n, sums)     the post-ops and the store, for LANES columns

// An offset in an image, and the position along each spatial axis that goes with it.
struct Place {
  int offset;
  int along[3];
};

// Shared memory holds an operand in panels of this many steps of the sum.
constexpr int PANEL = 16;

// The M x N sums of a warp in f32. Its threads stand in 4 rows of 8, and take turns along both.
template <int M, int N>
struct F32 {
  // Eight rows at this distance lie in different banks.
  static constexpr int ROWS = M, COLUMNS = N, PITCH = PANEL + 4;
  f32 sums[M / 4][N / 8] = {};

  INLINE void add(const f32* left, const f32* right, int lane) {
#pragma unroll
    for (int k = 0; k < PANEL; k += 4) {
      Lanes<f32, 4> a[M / 4];
#pragma unroll
      for (int i = 0; i < M / 4; i++) a[i] = shared_lanes(left + (4 * i + lane / 8) * PITCH + k);
#pragma unroll
      for (int j = 0; j < N / 8; j++) {
        Lanes<f32, 4> b = shared_lanes(right + (8 * j + lane % 8) * PITCH + k);
#pragma unroll
        for (int step = 0; step < 4; step++) {
#pragma unroll
          for (int i = 0; i < M / 4; i++) sums[i][j] = __fmaf_rn(a[i][step], b[step], sums[i][j]);
        }
      }
    }
  }

  INLINE void write(f32* to, int pitch, int lane) const {
#pragma unroll
    for (int i = 0; i < M / 4; i++) {
#pragma unroll
      for (int j = 0; j < N / 8; j++) to[(4 * i + lane / 8) * pitch + 8 * j + lane % 8] = sums[i][j];
    }
  }
};

// The M x N sums of a warp on tensor cores. A thread takes four neighbouring steps of the sum where
// the fragments of mma have others. Both operands are permuted alike, so the sum is the same.
template <int M, int N, bool HALVES>
struct TensorCores {
  static constexpr int ROWS = M, COLUMNS = N, PITCH = PANEL;
  f32 sums[M / 16][N / 8][4] = {};

  // Converts a row's four steps to every STRIDEth register of a fragment.
  template <int STRIDE>
  static INLINE void fragment(unsigned* to, const f32* from) {
    Lanes<f32, 4> x = shared_lanes(from);
#pragma unroll
    for (int i = 0; i < (HALVES ? 2 : 4); i++) {
      to[i * STRIDE] = HALVES ? to_halves(x[2 * i % 4], x[(2 * i + 1) % 4]) : to_tf32(x[i]);
    }
  }

  INLINE void add(const f32* left, const f32* right, int lane) {
    unsigned a[M / 16][8];
#pragma unroll
    for (int i = 0; i < M / 16; i++) {
      fragment<2>(a[i], left + 16 * i * PITCH + 4 * lane);
      fragment<2>(a[i] + 1, left + (16 * i + 8) * PITCH + 4 * lane);
    }
#pragma unroll
    for (int j = 0; j < N / 8; j++) {
      unsigned b[4];
      fragment<1>(b, right + 8 * j * PITCH + 4 * lane);
#pragma unroll
      for (int i = 0; i < M / 16; i++) {
        if (HALVES) {
          mma_f16(sums[i][j], a[i], b);
        } else {
          mma_tf32(sums[i][j], a[i], b);
          mma_tf32(sums[i][j], a[i] + 4, b + 2);
        }
      }
    }
  }

  INLINE void write(f32* to, int pitch, int lane) const {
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
using TF32 = TensorCores<M, N, false>;

template <int M, int N>
using F16 = TensorCores<M, N, true>;

// A block computes a tile of M x N sums, K steps at a time, with STAGES such slices in flight.
// The grid's x counts tiles. Its y cuts the sum into parts, which the last block to finish adds up.
template <class Op, class Warp, int M, int N, int K, int STAGES, int MIN_BLOCKS>
struct Product {
  static constexpr int THREADS = 32 * (M / Warp::ROWS) * (N / Warp::COLUMNS), BLOCKS = MIN_BLOCKS;
  static constexpr int ROWS_AT_ONCE = THREADS / (K / 4);
  // The gap puts the same row of two panels in different banks.
  static constexpr int PANEL_FLOATS = (M + N) * Warp::PITCH + PANEL;
  static constexpr int STAGE_FLOATS = K / PANEL * PANEL_FLOATS;
  static constexpr int TILE_PITCH = N + 8;
  static_assert(M % ROWS_AT_ONCE == 0 && N % ROWS_AT_ONCE == 0, "threads copy whole rows");

  // The rows of both operands that one thread copies.
  struct Copier {
    Place rows[M / ROWS_AT_ONCE];
    const f32* columns[N / ROWS_AT_ONCE];

    // Rows past the edge repeat the last one, and their sums are dropped.
    INLINE Copier(const Op& op, int batch, int top, int first_column) {
      int row = threadIdx.x / (K / 4);
#pragma unroll
      for (int i = 0; i < M / ROWS_AT_ONCE; i++) {
        rows[i] = op.row(batch, min(top + row + i * ROWS_AT_ONCE, op.rows() - 1));
      }
#pragma unroll
      for (int i = 0; i < N / ROWS_AT_ONCE; i++) {
        columns[i] = op.right(batch, min(first_column + row + i * ROWS_AT_ONCE, op.columns() - 1));
      }
    }

    INLINE void start(const Op& op, int slice, f32* stage) const {
      int step = threadIdx.x % (K / 4) * 4;
      f32* to = stage + step / PANEL * PANEL_FLOATS + threadIdx.x / (K / 4) * Warp::PITCH + step % PANEL;
      bool summed = slice * K + step < op.depth();
      int k = summed ? slice * K + step : 0;
      Place tap = op.tap(k);
#pragma unroll
      for (int i = 0; i < M / ROWS_AT_ONCE; i++) {
        bool present = summed;
        const f32* from = op.left(rows[i], tap, present);
        start_copy(to + i * ROWS_AT_ONCE * Warp::PITCH, from, present);
      }
#pragma unroll
      for (int i = 0; i < N / ROWS_AT_ONCE; i++) {
        start_copy(to + (M + i * ROWS_AT_ONCE) * Warp::PITCH, columns[i] + k, summed);
      }
    }
  };

  // Leaves this block's part of the tile's sums in shared memory.
  static INLINE void multiply(const Op& op, int batch, int top, int first_column, f32* shared) {
    int slices = (op.depth() + K - 1) / K;
    int begin = slices * blockIdx.y / gridDim.y;
    int count = slices * (blockIdx.y + 1) / gridDim.y - begin;
    int lane = threadIdx.x % 32;
    int warp_row = threadIdx.x / 32 / (N / Warp::COLUMNS) * Warp::ROWS;
    int warp_column = threadIdx.x / 32 % (N / Warp::COLUMNS) * Warp::COLUMNS;
    Copier copier(op, batch, top, first_column);
    Warp warp;
#pragma unroll
    for (int i = 0; i < STAGES - 1; i++) {
      if (i < count) copier.start(op, begin + i, shared + i * STAGE_FLOATS);
      commit_copies();
    }
#pragma unroll 1
    for (int i = 0, stage = 0, spare = STAGES - 1; i < count; i++) {
      await_copies<STAGES - 2>();
      __syncthreads();
      int ahead = i + STAGES - 1;
      if (ahead < count) copier.start(op, begin + ahead, shared + spare * STAGE_FLOATS);
      commit_copies();
#pragma unroll
      for (int p = 0; p < K / PANEL; p++) {
        const f32* panel = shared + stage * STAGE_FLOATS + p * PANEL_FLOATS;
        warp.add(panel + warp_row * Warp::PITCH, panel + (M + warp_column) * Warp::PITCH, lane);
      }
      spare = stage;
      stage = stage + 1 == STAGES ? 0 : stage + 1;
    }
    __syncthreads();
    warp.write(shared + warp_row * TILE_PITCH + warp_column, TILE_PITCH, lane);
    __syncthreads();
  }

  // Hands in this block's part. The last block to do so gets the total in shared memory, and true.
  // It adds the parts in their order, so that the result does not depend on which block it is.
  static INLINE bool gather_parts(const Op& op, f32* shared) {
    constexpr int EACH = M * N / 4 / THREADS, AT_ONCE = EACH < 4 ? EACH : 4;
    float4* parts = reinterpret_cast<float4*>(op.partials) + blockIdx.x * gridDim.y * (M * N / 4) + threadIdx.x;
    f32* mine = shared + threadIdx.x / (N / 4) * TILE_PITCH + threadIdx.x % (N / 4) * 4;
    constexpr int NEXT = THREADS / (N / 4) * TILE_PITCH;
#pragma unroll 4
    for (int i = 0; i < EACH; i++) {
      parts[blockIdx.y * (M * N / 4) + i * THREADS] = *reinterpret_cast<float4*>(mine + i * NEXT);
    }
    __threadfence();
    __syncthreads();
    // The counter wraps to zero, ready for the next launch.
    bool last = threadIdx.x == 0 && atomicInc(op.arrivals + blockIdx.x, gridDim.y - 1) == gridDim.y - 1;
    if (!__syncthreads_or(last)) return false;
    __threadfence();
#pragma unroll 1
    for (int first = 0; first < EACH; first += AT_ONCE) {
      Lanes<f32, 4> totals[AT_ONCE] = {};
#pragma unroll 4
      for (unsigned part = 0; part < gridDim.y; part++) {
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
          float4 x = __ldcg(parts + part * (M * N / 4) + (first + i) * THREADS);
          totals[i] = {{totals[i][0] + x.x, totals[i][1] + x.y, totals[i][2] + x.z, totals[i][3] + x.w}};
        }
      }
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) store_aligned(mine + (first + i) * NEXT, totals[i]);
    }
    __syncthreads();
    return true;
  }

  static INLINE void run(const Op& op) {
    f32* shared = shared_floats();
    unsigned across = (op.columns() + N - 1) / N, down = (op.rows() + M - 1) / M;
    int first_column = blockIdx.x % across * N;
    int top = blockIdx.x / across % down * M;
    int batch = blockIdx.x / across / down;
    multiply(op, batch, top, first_column, shared);
    if (gridDim.y > 1 && !gather_parts(op, shared)) return;

    constexpr int LANES = Op::LANES, ROWS_APART = THREADS / (N / LANES);
    int column = threadIdx.x % (N / LANES) * LANES;
    if (first_column + column >= op.columns()) return;
    int rows = min(M, op.rows() - top);
#pragma unroll 4
    for (int row = threadIdx.x / (N / LANES); row < rows; row += ROWS_APART) {
      op.finish(batch, top + row, first_column + column,
                *reinterpret_cast<const Lanes<f32, LANES>*>(shared + row * TILE_PITCH + column));
    }
  }
};

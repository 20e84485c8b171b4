// Batches of matmuls whose left operand may be a window over an image: an implicit GEMM.
//
// Both operands are read along the summed axis, a chunk at a time, so its length is a whole number
// of chunks. An Op has:
//   rows(), columns(), depth(batch)   the sizes of one matmul
//   row(batch, m), tap(batch, k)      the two halves of an address in the left operand
//   left(row, tap, present)           that address, and whether it is data or padding
//   right(batch, n)                   a column of the right operand: its address, or a CompressedRow
//   right_step(batch, k)              where in such a column a step of the sum lies
//   finish(batch, m, n, sums)         the post-ops and the store, for LANES columns

// An offset in an image, and the position along each spatial axis that goes with it.
struct Place {
  int offset;
  int along[3];
};

// The taps along one axis of a transposed convolution that reach the positions `phase`, `phase` +
// stride and so on of its result. They are every `step`th from `first` on, and the first of them
// reads the position `source` for the first of those.
struct PhaseTaps {
  int first, count, source;

  INLINE PhaseTaps(int phase, int pad, int kernel, int stride, int dilation, int step) : first(kernel) {
    for (int tap = min(step, kernel) - 1; tap >= 0; tap--) {
      if ((phase + pad - tap * dilation) % stride == 0) first = tap;
    }
    count = (kernel - first + step - 1) / step;
    source = (phase + pad - first * dilation) / stride;
  }
};

template <class Factor>
INLINE void fill_chunk(Chunk* to, const Factor* column, int step, bool present) {
  start_copy(to, column + step, present);
}

// Compressed weights become factors on their way to shared memory.
template <class Factor, class Row>
INLINE auto fill_chunk(Chunk* to, Row column, int step, bool present) -> decltype(void(column.words)) {
#pragma unroll
  for (int i = 0; i < int(sizeof(Chunk) / sizeof(Factor)); i += 4) {
    store_aligned(reinterpret_cast<Factor*>(to) + i, present ? column.weights(step + i) : repeated<4>(0.f));
  }
}

// A block computes a tile of M x N sums, K steps at a time, with STAGES such slices in flight.
// The grid's x counts tiles. Its y cuts the sum into parts, which the last block to finish adds up.
template <class Op, class Warp, int M, int N, int K, int WANTED_STAGES, int MIN_BLOCKS>
struct Matmul {
  static constexpr int THREADS = 32 * (M / Warp::ROWS) * (N / Warp::COLUMNS);
  // Turing's copies block, so more stages would hide nothing, and they pass through registers.
  static constexpr int STAGES = TURING ? 2 : WANTED_STAGES, BLOCKS = TURING ? 2 : MIN_BLOCKS;
  typedef typename Warp::Factor Factor;
  static constexpr int CHUNK_STEPS = sizeof(Chunk) / sizeof(Factor), CHUNKS = K / CHUNK_STEPS;
  static constexpr int ROWS_AT_ONCE = THREADS / CHUNKS;
  // The gap spreads rows over the banks, but the largest tile alone fills Turing's shared memory.
  static constexpr int TILE_PITCH = TURING && M * N * sizeof(f32) == 64 << 10 ? N : N + 8;
  static_assert(M % ROWS_AT_ONCE == 0 && N % ROWS_AT_ONCE == 0, "threads copy whole rows");

  // A stage holds a slice of the left operand's M rows, and below them the right one's N.
  typedef SharedRows<CHUNKS> Stage;

  static INLINE Stage stage_at(f32* shared, int index) {
    return Stage{reinterpret_cast<Chunk*>(shared)}.below(index * (M + N));
  }

  // The rows of both operands that one thread copies.
  struct Copier {
    Place rows[M / ROWS_AT_ONCE];
    decltype(Op().right(0, 0)) columns[N / ROWS_AT_ONCE];

    // Rows past the edge repeat the last one, and their sums are dropped.
    INLINE Copier(const Op& op, int batch, int top, int first_column) {
      int row = threadIdx.x / CHUNKS;
#pragma unroll
      for (int i = 0; i < M / ROWS_AT_ONCE; i++) {
        rows[i] = op.row(batch, min(top + row + i * ROWS_AT_ONCE, op.rows() - 1));
      }
#pragma unroll
      for (int i = 0; i < N / ROWS_AT_ONCE; i++) {
        columns[i] = op.right(batch, min(first_column + row + i * ROWS_AT_ONCE, op.columns() - 1));
      }
    }

    INLINE void start(const Op& op, int batch, int slice, Stage stage) const {
      unsigned row = threadIdx.x / CHUNKS, chunk = threadIdx.x % CHUNKS;
      int step = chunk * CHUNK_STEPS;
      bool summed = slice * K + step < op.depth(batch);
      int k = summed ? slice * K + step : 0;
      Place tap = op.tap(batch, k);
#pragma unroll
      for (int i = 0; i < M / ROWS_AT_ONCE; i++) {
        bool present = summed;
        const Factor* from = op.left(rows[i], tap, present);
        start_copy(stage.below(i * ROWS_AT_ONCE).at(row, chunk), from, present);
      }
#pragma unroll
      for (int i = 0; i < N / ROWS_AT_ONCE; i++) {
        fill_chunk<Factor>(stage.below(M + i * ROWS_AT_ONCE).at(row, chunk), columns[i], op.right_step(batch, k), summed);
      }
    }
  };

  // Leaves this block's part of the tile's sums in shared memory.
  static INLINE void multiply(const Op& op, int batch, int top, int first_column, f32* shared) {
    int slices = (op.depth(batch) + K - 1) / K;
    int begin = slices * blockIdx.y / gridDim.y;
    int count = slices * (blockIdx.y + 1) / gridDim.y - begin;
    unsigned lane = threadIdx.x % 32;
    int warp_row = threadIdx.x / 32 / (N / Warp::COLUMNS) * Warp::ROWS;
    int warp_column = threadIdx.x / 32 % (N / Warp::COLUMNS) * Warp::COLUMNS;
    Copier copier(op, batch, top, first_column);
    Warp warp;
#pragma unroll
    for (int i = 0; i < STAGES - 1; i++) {
      if (i < count) copier.start(op, batch, begin + i, stage_at(shared, i));
      commit_copies();
    }
#pragma unroll 1
    for (int i = 0, stage = 0, spare = STAGES - 1; i < count; i++) {
      await_copies<STAGES - 2>();
      __syncthreads();
      int ahead = i + STAGES - 1;
      if (ahead < count) copier.start(op, batch, begin + ahead, stage_at(shared, spare));
      commit_copies();
      warp.add(stage_at(shared, stage).below(warp_row), stage_at(shared, stage).below(M + warp_column), lane);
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

// Attention on tensor cores, with an online softmax whose scores stay in registers.
//
// A block has 64 queries, each warp 16 of them, and takes 64 keys at a time. Their values are copied
// while the scores are computed, and the next keys while the values are summed. An Op has queries(),
// keys(), score(batch, i, j, product) and finish(batch, i, d, results), for LANES columns. Its
// query(batch, i), key(batch, j) and value(batch, j) are addresses of whole chunks of halves.

// 64 heads of LENGTH halves in shared memory, which zeros lengthen to whole steps of mma.
template <int LENGTH>
struct Heads {
  static constexpr int COUNT = 64, STEPS = (LENGTH + 15) / 16;
  static constexpr int ROW_CHUNKS = LENGTH <= 32 ? 4 : (LENGTH + 63) / 64 * 8;
  SharedRows<ROW_CHUNKS> rows;

  INLINE Chunk* end() const { return rows.below(COUNT).first; }

  // Starts to copy the heads from `first` on. Those from `limit` on become zeros.
  template <int THREADS, class Address>
  INLINE void start(int first, int limit, Address address) const {
#pragma unroll 4
    for (int i = 0; i < COUNT * 2 * STEPS / THREADS; i++) {
      unsigned at = i * THREADS + threadIdx.x;
      int row = at / (2 * STEPS), chunk = at % (2 * STEPS);
      bool present = first + row < limit && 8 * chunk < LENGTH;
      start_copy(rows.at(row, chunk), address(present ? first + row : 0) + (present ? 8 * chunk : 0), present);
    }
    commit_copies();
  }
};

// In mma's fragment of sums, a thread has two neighbouring columns of every eight, in two rows that
// are eight apart: sums[columns / 8][2 * row + column]. Four neighbouring threads share those rows.
template <class Op, int DEPTH, int WIDTH>
struct TensorAttention {
  static constexpr int THREADS = 128, BLOCKS = 1, TILE = 64, COLUMNS = 2 * Heads<WIDTH>::STEPS;

  // The running softmax of one query: the largest score so far, and this thread's share of the divisor.
  struct Softmax {
    f32 peak = -infinity(), total = 0;

    // Turns a row of scores into weights, and returns the factor by which earlier weights shrink.
    INLINE f32 weigh(f32 (&scores)[TILE / 8][4], int row) {
      f32 before = peak;
#pragma unroll
      for (int j = 0; j < TILE / 4; j++) peak = fmaxf(peak, scores[j / 2][2 * row + j % 2]);
#pragma unroll
      for (int apart = 1; apart < 4; apart *= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, apart));
      // While all keys are masked, there is nothing to subtract.
      f32 base = peak == -infinity() ? 0 : peak, shrink = __expf(before - base);
      total *= shrink;
#pragma unroll
      for (int j = 0; j < TILE / 4; j++) {
        f32& x = scores[j / 2][2 * row + j % 2];
        total += x = __expf(x - base);
        // The total remembers a NaN, and the sums get none but from the values.
        if (Op::NAN_TO_ZERO && !(x >= 0)) x = 0;
      }
      return Op::NAN_TO_ZERO && !(shrink >= 0) ? 0 : shrink;
    }

    INLINE f32 divisor() const {
      f32 pair = total + __shfl_xor_sync(~0u, total, 1);
      return pair + __shfl_xor_sync(~0u, pair, 2);
    }
  };

  static INLINE void multiply(Heads<DEPTH> queries, Heads<DEPTH> keys, f32 (&products)[TILE / 8][4]) {
#pragma unroll
    for (int step = 0; step < Heads<DEPTH>::STEPS; step++) {
      unsigned a[4], b[4];
      load_left(a, queries.rows.below(threadIdx.x / 32 * 16), 2 * step, threadIdx.x % 32);
#pragma unroll
      for (int j = 0; j < TILE / 8; j += 2) {
        load_right(b, keys.rows.below(8 * j), 2 * step, threadIdx.x % 32);
        mma_f16(products[j], a, b);
        mma_f16(products[j + 1], a, b + 2);
      }
    }
  }

  // Two fragments of sums are one of a left operand, so the weights need not move.
  static INLINE void add_values(const f32 (&weights)[TILE / 8][4], Heads<WIDTH> values, f32 (&sums)[COLUMNS][4]) {
#pragma unroll
    for (int j = 0; j < TILE / 8; j += 2) {
      unsigned a[4], b[4];
#pragma unroll
      for (int i = 0; i < 4; i++) a[i] = to_halves(weights[j + i / 2][i % 2 * 2], weights[j + i / 2][i % 2 * 2 + 1]);
#pragma unroll
      for (int c = 0; c < COLUMNS; c += 2) {
        load_transposed_matrices(b, values.rows.below(8 * j).at(threadIdx.x % 16, c + threadIdx.x % 32 / 16));
        mma_f16(sums[c], a, b);
        mma_f16(sums[c + 1], a, b + 2);
      }
    }
  }

  // Neighbouring threads swap pairs, so that each has four columns of one row to finish.
  static INLINE void finish(const Op& op, int batch, int query, const f32 (&sums)[COLUMNS][4], const Softmax (&softmax)[2]) {
    bool lower = threadIdx.x % 2;
    f32 upper_divisor = softmax[0].divisor(), lower_divisor = softmax[1].divisor();
    f32 divisor = lower ? lower_divisor : upper_divisor;
    f32 scale = op.keys() == 0 || (Op::NAN_TO_ZERO && !(divisor > 0)) ? 0 : 1 / divisor;
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
      f32 results[4];
#pragma unroll
      for (int i = 0; i < 2; i++) {
        f32 swapped = __shfl_xor_sync(~0u, lower ? sums[c][i] : sums[c][2 + i], 1);
        results[i] = (lower ? swapped : sums[c][i]) * scale;
        results[2 + i] = (lower ? sums[c][2 + i] : swapped) * scale;
      }
#pragma unroll
      for (int i = 0; i < 4; i += Op::LANES) {
        int column = 8 * c + threadIdx.x % 4 / 2 * 4 + i;
        if (query + 8 * lower < op.queries() && column < WIDTH) {
          Lanes<f32, Op::LANES> lanes;
#pragma unroll
          for (int lane = 0; lane < Op::LANES; lane++) lanes[lane] = results[i + lane];
          op.finish(batch, query + 8 * lower, column, lanes);
        }
      }
    }
  }

  static INLINE void run(const Op& op) {
    Heads<DEPTH> queries{{reinterpret_cast<Chunk*>(shared_floats())}}, keys{{queries.end()}};
    Heads<WIDTH> values{{keys.end()}};
    unsigned tiles = (op.queries() + TILE - 1) / TILE;
    int batch = blockIdx.x / tiles, top = blockIdx.x % tiles * TILE;
    int query = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    auto key_at = [&](int j) { return op.key(batch, j); };
    if (op.keys() > 0) {
      queries.template start<THREADS>(top, op.queries(), [&](int i) { return op.query(batch, i); });
      keys.template start<THREADS>(0, op.keys(), key_at);
    }
    Softmax softmax[2];
    f32 sums[COLUMNS][4] = {};
#pragma unroll 1
    for (int first = 0; first < op.keys(); first += TILE) {
      await_copies<0>();
      __syncthreads();
      values.template start<THREADS>(first, op.keys(), [&](int j) { return op.value(batch, j); });
      f32 scores[TILE / 8][4] = {};
      multiply(queries, keys, scores);
#pragma unroll
      for (int row = 0; row < 2; row++) {
#pragma unroll
        for (int j = 0; j < TILE / 4; j++) {
          int key = first + j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2;
          f32& x = scores[j / 2][2 * row + j % 2];
          x = key < op.keys() ? op.score(batch, min(query + 8 * row, op.queries() - 1), key, x) : -infinity();
        }
        f32 shrink = softmax[row].weigh(scores, row);
#pragma unroll
        for (int c = 0; c < 2 * COLUMNS; c++) sums[c / 2][2 * row + c % 2] *= shrink;
      }
      await_copies<0>();
      __syncthreads();
      if (first + TILE < op.keys()) keys.template start<THREADS>(first + TILE, op.keys(), key_at);
      add_values(scores, values, sums);
    }
    finish(op, batch, query, sums, softmax);
  }
};

// Attention with an online softmax: the scores of 32 keys at a time, which never reach memory.
//
// A block has 32 queries, and each warp four of them. A lane scores one key, and sums every 32nd
// column of the values. An Op has queries(), keys(), query(batch, i, d), key(batch, j, d),
// value(batch, j, d), score(batch, i, j, product) and finish(batch, i, d, result).
template <class Op, int DEPTH, int WIDTH>
struct Attention {
  static constexpr int THREADS = 256, BLOCKS = 1, TILE = 32, EACH = 4;
  // An odd number of four floats puts eight rows in different banks.
  static constexpr int PITCH = ((DEPTH + 3) / 4 | 1) * 4, PADDED = (DEPTH + 3) / 4 * 4;
  static constexpr int COLUMNS = (WIDTH + 31) / 32;

  // Fills TILE rows of shared memory, with zeros past the data.
  template <int LENGTH, int ROW_PITCH, class Element>
  static INLINE void fill(f32* to, int rows, int length, Element element) {
#pragma unroll 4
    for (int at = threadIdx.x; at < TILE * LENGTH; at += THREADS) {
      int row = at / LENGTH, d = at % LENGTH;
      to[row * ROW_PITCH + d] = row < rows && d < length ? element(row, d) : 0;
    }
  }

  static INLINE void score(const f32* queries, const f32* key, f32 (&products)[EACH]) {
#pragma unroll 8
    for (int d = 0; d < PADDED; d += 4) {
      Lanes<f32, 4> k = shared_lanes(key + d);
#pragma unroll
      for (int i = 0; i < EACH; i++) {
        Lanes<f32, 4> q = shared_lanes(queries + i * PITCH + d);
#pragma unroll
        for (int step = 0; step < 4; step++) products[i] = __fmaf_rn(q[step], k[step], products[i]);
      }
    }
  }

  static INLINE void run(const Op& op) {
    f32* queries = shared_floats();
    f32* keys = queries + TILE * PITCH;
    f32* values = keys + TILE * PITCH;
    int lane = threadIdx.x % 32, own = threadIdx.x / 32 * EACH;
    f32* weights = values + TILE * 32 * COLUMNS + own * TILE;
    unsigned tiles = (op.queries() + TILE - 1) / TILE;
    int batch = blockIdx.x / tiles, top = blockIdx.x % tiles * TILE;
    fill<PADDED, PITCH>(queries, op.queries() - top, DEPTH, [&](int i, int d) { return op.query(batch, top + i, d); });

    Lanes<f32, EACH> peaks = repeated<EACH>(-infinity());
    f32 totals[EACH] = {}, sums[EACH][COLUMNS] = {};
    for (int first = 0; first < op.keys(); first += TILE) {
      int left = op.keys() - first;
      fill<PADDED, PITCH>(keys, left, DEPTH, [&](int j, int d) { return op.key(batch, first + j, d); });
      fill<32 * COLUMNS, 32 * COLUMNS>(values, left, WIDTH, [&](int j, int d) { return op.value(batch, first + j, d); });
      __syncthreads();
      f32 products[EACH] = {};
      score(queries + own * PITCH, keys + lane * PITCH, products);
      Lanes<f32, EACH> weight;
#pragma unroll
      for (int i = 0; i < EACH; i++) {
        int query = min(top + own + i, op.queries() - 1);
        f32 x = lane < left ? op.score(batch, query, first + lane, products[i]) : -infinity();
        f32 peak = fmaxf(peaks[i], x);
#pragma unroll
        for (int apart = 1; apart < 32; apart *= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, apart));
        // While all keys are masked, there is nothing to subtract.
        f32 base = peak == -infinity() ? 0 : peak;
        f32 shrink = expf(peaks[i] - base);
        peaks[i] = peak;
        weight[i] = expf(x - base);
        totals[i] = totals[i] * shrink + weight[i];
        // The total remembers a NaN, and the sums get none but from the values.
        if (Op::NAN_TO_ZERO && !(weight[i] >= 0)) weight[i] = 0;
        if (Op::NAN_TO_ZERO && !(shrink >= 0)) shrink = 0;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) sums[i][c] *= shrink;
      }
      store_aligned(weights + lane * EACH, weight);
      __syncwarp();
#pragma unroll 8
      for (int j = 0; j < TILE; j++) {
        Lanes<f32, EACH> w = shared_lanes(weights + j * EACH);
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
          f32 v = values[(j * COLUMNS + c) * 32 + lane];
#pragma unroll
          for (int i = 0; i < EACH; i++) sums[i][c] = __fmaf_rn(w[i], v, sums[i][c]);
        }
      }
      __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < EACH; i++) {
#pragma unroll
      for (int apart = 1; apart < 32; apart *= 2) totals[i] += __shfl_xor_sync(~0u, totals[i], apart);
#pragma unroll
      for (int c = 0; c < COLUMNS; c++) {
        if (top + own + i < op.queries() && c * 32 + lane < WIDTH) {
          bool weightless = op.keys() == 0 || (Op::NAN_TO_ZERO && !(totals[i] > 0));
          op.finish(batch, top + own + i, c * 32 + lane, weightless ? 0 * sums[i][c] : sums[i][c] / totals[i]);
        }
      }
    }
  }
};

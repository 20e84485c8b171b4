// Kernels that fold lines of elements: reductions, softmax and norms. An Op has lines(), length(),
// at(line, i) and finish(line, i, value).

// The SIZE threads that share a line. ADJACENT lines take turns among neighbouring threads, which
// suits lines that lie side by side in memory.
template <int SIZE, int ADJACENT>
struct ThreadGroup {
  static constexpr int SPAN = SIZE * ADJACENT, THREADS = SPAN < 256 ? 256 : SPAN, STEP = SIZE;
  int line, member;
  // A group past the last line repeats it, to meet the barriers, and writes nothing.
  bool writes;

  INLINE explicit ThreadGroup(int lines) {
    int own = (blockIdx.x * (THREADS / SPAN) + threadIdx.x / SPAN) * ADJACENT + threadIdx.x % ADJACENT;
    line = min(own, lines - 1);
    member = threadIdx.x % SPAN / ADJACENT;
    writes = own < lines;
  }

  // Folds term(i) over the line, and gives each member the result.
  template <class T, class Term, class Join>
  INLINE T fold(int length, T total, Term term, Join join) const {
#pragma unroll 4
    for (int i = member; i < length; i += SIZE) total = join(total, term(i));
#pragma unroll
    for (int apart = ADJACENT; apart < SPAN && apart < 32; apart *= 2) {
      total = join(total, __shfl_xor_sync(~0u, total, apart));
    }
    if (SPAN > 32) {
      T* totals = reinterpret_cast<T*>(shared_floats()) + threadIdx.x % ADJACENT;
      if (threadIdx.x % 32 < ADJACENT) totals[threadIdx.x / 32 * ADJACENT] = total;
      __syncthreads();
      int first = threadIdx.x / SPAN * (SPAN / 32);
      total = totals[first * ADJACENT];
      for (int warp = 1; warp < SPAN / 32; warp++) total = join(total, totals[(first + warp) * ADJACENT]);
      __syncthreads();
    }
    return total;
  }

  template <class Term>
  INLINE f32 sum(int length, Term term) const {
    return fold(length, 0.f, term, [](f32 a, f32 b) { return a + b; });
  }

  template <class Op, class Term>
  INLINE void write(const Op& op, Term term) const {
    if (!writes) return;
#pragma unroll 4
    for (int i = member; i < op.length(); i += SIZE) op.finish(line, i, term(i));
  }
};

// The Op also has its type Total, start() and join(a, b). It finishes once for each line.
template <class Op, class ThreadGroup>
struct Reduce {
  static constexpr int THREADS = ThreadGroup::THREADS, BLOCKS = 1;

  static INLINE void run(const Op& op) {
    typedef typename Op::Total Total;
    ThreadGroup group(op.lines());
    Total total = group.fold(op.length(), op.start(), [&](int i) { return Total(op.at(group.line, i)); },
                            [&](Total a, Total b) { return op.join(a, b); });
    if (group.writes && group.member == 0) op.finish(group.line, 0, total);
  }
};

template <class Op, class ThreadGroup, bool LOGARITHM>
struct Softmax {
  static constexpr int THREADS = ThreadGroup::THREADS, BLOCKS = 1;

  static INLINE void run(const Op& op) {
    ThreadGroup group(op.lines());
    auto x = [&](int i) { return op.at(group.line, i); };
    f32 top = group.fold(op.length(), -infinity(), x, [](f32 a, f32 b) { return fmaxf(a, b); });
    f32 sum = group.sum(op.length(), [&](int i) { return expf(x(i) - top); });
    f32 norm = LOGARITHM ? logf(sum) : 1 / sum;
    group.write(op, [&](int i) { return LOGARITHM ? x(i) - top - norm : expf(x(i) - top) * norm; });
  }
};

// The Op also has epsilon(). Sums are of distances from the line's first element and then from its
// mean, so a large mean costs no precision.
template <class Op, class ThreadGroup, bool CENTRED>
struct Normalize {
  static constexpr int THREADS = ThreadGroup::THREADS, BLOCKS = 1;

  static INLINE void run(const Op& op) {
    ThreadGroup group(op.lines());
    f32 first = CENTRED ? op.at(group.line, 0) : 0;
    auto x = [&](int i) { return op.at(group.line, i) - first; };
    f32 mean = CENTRED ? group.sum(op.length(), x) / op.length() : 0;
    f32 squares = group.sum(op.length(), [&](int i) { return (x(i) - mean) * (x(i) - mean); });
    f32 scale = 1 / sqrtf(squares / op.length() + op.epsilon());
    group.write(op, [&](int i) { return (x(i) - mean) * scale; });
  }
};

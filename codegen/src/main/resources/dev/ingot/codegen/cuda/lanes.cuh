// Elements, and the few neighbours along one axis that a thread moves at once.
#define INLINE __device__ __forceinline__

typedef float f32;
typedef long long i64;
typedef int i32;
typedef signed char i8;
typedef unsigned char u8;

// Floats as memory may hold them. They are loaded and stored as an f32.
struct f16 {
  unsigned short bits;
};

struct bf16 {
  unsigned short bits;
};

INLINE unsigned to_bf16(f32 x) {
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class T, int N>
struct alignas(sizeof(T) * N > 16 ? 16 : sizeof(T) * N) Lanes {
  T at[N];
  INLINE T& operator[](int lane) { return at[lane]; }
  INLINE const T& operator[](int lane) const { return at[lane]; }
};

// No kernel writes what it reads, so every load may take the read-only path.
template <class T>
INLINE T load(const T* from) {
  return __ldg(from);
}

INLINE bool load(const bool* from) { return __ldg(reinterpret_cast<const u8*>(from)) != 0; }

INLINE f32 load(const f16* from) { return from_halves(__ldg(&from->bits)).x; }

INLINE f32 load(const bf16* from) { return __uint_as_float(unsigned(__ldg(&from->bits)) << 16); }

template <int N, class T>
INLINE auto load_strided(const T* from, int stride) {
  Lanes<decltype(load(from)), N> x;
#pragma unroll
  for (int lane = 0; lane < N; lane++) x[lane] = load(from + lane * stride);
  return x;
}

INLINE Lanes<f32, 4> load_aligned(const f32* from) {
  float4 x = __ldg(reinterpret_cast<const float4*>(from));
  return {{x.x, x.y, x.z, x.w}};
}

INLINE Lanes<f32, 4> load_aligned(const f16* from) {
  uint2 x = __ldg(reinterpret_cast<const uint2*>(from));
  float2 low = from_halves(x.x), high = from_halves(x.y);
  return {{low.x, low.y, high.x, high.y}};
}

INLINE Lanes<f32, 4> load_aligned(const bf16* from) { return load_strided<4>(from, 1); }

INLINE Lanes<f32, 4> shared_lanes(const void* from) {
  float4 x = *reinterpret_cast<const float4*>(from);
  return {{x.x, x.y, x.z, x.w}};
}

template <class T>
INLINE void store(T* to, T x) {
  *to = x;
}

INLINE void store(f16* to, f32 x) { to->bits = to_halves(x, 0); }

INLINE void store(bf16* to, f32 x) { to->bits = to_bf16(x); }

template <int N, class Stored, class T>
INLINE void store_strided(Stored* to, int stride, const Lanes<T, N>& x) {
#pragma unroll
  for (int lane = 0; lane < N; lane++) store(to + lane * stride, x[lane]);
}

INLINE void store_aligned(f32* to, const Lanes<f32, 4>& x) {
  *reinterpret_cast<float4*>(to) = float4{x[0], x[1], x[2], x[3]};
}

INLINE void store_aligned(f16* to, const Lanes<f32, 4>& x) {
  *reinterpret_cast<uint2*>(to) = uint2{to_halves(x[0], x[1]), to_halves(x[2], x[3])};
}

INLINE void store_aligned(bf16* to, const Lanes<f32, 4>& x) { store_strided(to, 1, x); }

template <int N, class T>
INLINE Lanes<T, N> repeated(T value) {
  Lanes<T, N> x;
#pragma unroll
  for (int lane = 0; lane < N; lane++) x[lane] = value;
  return x;
}

// Tells whether 0 <= position < size.
INLINE bool within(int position, int size) { return unsigned(position) < unsigned(size); }

INLINE f32 infinity() { return __uint_as_float(0x7f800000u); }

// The start of every kernel's parameter, which the runtime fills in.
struct Launch {
  f32* partials;
  unsigned* arrivals;
  volatile i64* fault;
  i64 step;

  // The host reads this word after the call. The bits above the step's 23 say what was wrong.
  INLINE void fail(i64 cause) const {
    if (*fault == 0) *fault = i64(static_cast<unsigned long long>(cause) << 23) | step;
  }

  // Counts a negative index from the end. One out of range is reported, and becomes -1.
  INLINE int checked(i64 index, int size) const {
    if (index >= -size && index < size) return int(index < 0 ? index + size : index);
    constexpr i64 LIMIT = (1LL << 39) - 1;
    fail(2 * (index > LIMIT ? LIMIT : index < -LIMIT ? -LIMIT : index));
    return -1;
  }

  // Reports that the condition of an assert is false.
  INLINE void refuse() const { fail(3); }

  template <class T>
  INLINE T divisor(T value) const {
    if (value == 0) fail(1);
    return value == 0 ? 1 : value;
  }
};

// Runs op.compute once for each of op.count() items, a thread for each.
template <class Op>
struct Map {
  static constexpr int THREADS = 256, BLOCKS = 1;

  static INLINE void run(const Op& op) {
    unsigned item = blockIdx.x * THREADS + threadIdx.x;
    if (item < unsigned(op.count())) op.compute(item);
  }
};

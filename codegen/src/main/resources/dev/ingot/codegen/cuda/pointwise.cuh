// The pointwise ops, under their names in the IR. They pass NaN on, and integers wrap.
namespace op {

typedef unsigned long long bits;

INLINE f32 clip(f32 x, f32 low, f32 high) {
  f32 raised = x < low ? low : x;
  return raised > high ? high : raised;
}

INLINE f32 sigmoid(f32 x) { return __fdividef(1, 1 + expf(-x)); }
INLINE f32 tanh(f32 x) { return tanhf(x); }
INLINE f32 hardsigmoid(f32 x, f32 alpha, f32 beta) { return clip(__fmaf_rn(alpha, x, beta), 0, 1); }
INLINE f32 hardswish(f32 x) { return x * hardsigmoid(x, 1.f / 6, .5f); }
INLINE f32 silu(f32 x) { return x * sigmoid(x); }
INLINE f32 leaky_relu(f32 x, f32 alpha) { return x < 0 ? alpha * x : x; }
INLINE f32 gelu(f32 x) { return .5f * x * (1 + erff(x * .70710678f)); }
INLINE f32 gelu_tanh(f32 x) { return .5f * x * (1 + tanhf(.79788456f * (x + .044715f * x * x * x))); }
INLINE f32 elu(f32 x, f32 alpha) { return x < 0 ? alpha * expm1f(x) : x; }
INLINE f32 softplus(f32 x) { return (x < 0 ? 0 : x) + log1pf(expf(-fabsf(x))); }
INLINE f32 mish(f32 x) { return x * tanhf(softplus(x)); }
INLINE f32 exp(f32 x) { return expf(x); }
INLINE f32 sqrt(f32 x) { return sqrtf(x); }
INLINE f32 reciprocal(f32 x) { return 1 / x; }
INLINE f32 erf(f32 x) { return erff(x); }
INLINE f32 floor(f32 x) { return floorf(x); }
INLINE f32 ceil(f32 x) { return ceilf(x); }
INLINE f32 round(f32 x) { return rintf(x); }
INLINE f32 round_f16(f32 x) { return from_halves(to_halves(x, 0)).x; }
INLINE f32 round_bf16(f32 x) { return __uint_as_float(to_bf16(x) << 16); }

// CUDA's versions of these for floats miss the manual's bounds, and they are rare enough for doubles.
INLINE f32 log(f32 x) { return ::log(double(x)); }
INLINE f32 sin(f32 x) { return ::sin(double(x)); }
INLINE f32 cos(f32 x) { return ::cos(double(x)); }
INLINE f32 pow(f32 a, f32 b) { return b == 2 ? a * a : b == 3 ? a * a * a : f32(::pow(double(a), double(b))); }

INLINE f32 neg(f32 x) { return -x; }
INLINE f32 abs(f32 x) { return fabsf(x); }
INLINE f32 add(f32 a, f32 b) { return a + b; }
INLINE f32 sub(f32 a, f32 b) { return a - b; }
INLINE f32 mul(f32 a, f32 b) { return a * b; }
INLINE f32 div(f32 a, f32 b) { return a / b; }
INLINE f32 rem(f32 a, f32 b) { return fmodf(a, b); }

template <class T> INLINE T neg(T x) { return T(0 - bits(x)); }
template <class T> INLINE T abs(T x) { return x < 0 ? neg(x) : x; }
template <class T> INLINE T add(T a, T b) { return T(bits(a) + bits(b)); }
template <class T> INLINE T sub(T a, T b) { return T(bits(a) - bits(b)); }
template <class T> INLINE T mul(T a, T b) { return T(bits(a) * bits(b)); }
template <class T> INLINE T div(T a, T b) { return i64(b) == -1 ? neg(a) : T(a / b); }
template <class T> INLINE T rem(T a, T b) { return i64(b) == -1 ? T(0) : T(a % b); }

template <class T>
INLINE T pow(T base, T exponent) {
  if (i64(exponent) < 0 && base != 1 && i64(base) != -1) return 0;
  T result = 1;
  for (bits rest = exponent; rest != 0; rest >>= 1, base = mul(base, base)) {
    if (rest & 1) result = mul(result, base);
  }
  return result;
}

template <class T>
INLINE T mod(T a, T b) {
  T rest = rem(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? add(rest, b) : rest;
}

template <class T> INLINE T relu(T x) { return x < 0 ? T(0) : x; }
template <class T> INLINE T sign(T x) { return x > 0 ? T(1) : x < 0 ? T(-1) : x; }
template <class T> INLINE T gate(T x, T control) { return control <= 0 ? T(0) : x; }
INLINE float squared(float x) { return mul(x, x); }
template <class T> INLINE T prelu(T x, T slope) { return x < 0 ? mul(x, slope) : x; }
template <class T> INLINE T max(T a, T b) { return a > b || a != a ? a : b; }
template <class T> INLINE T min(T a, T b) { return a < b || a != a ? a : b; }
template <class T> INLINE bool equal(T a, T b) { return a == b; }
template <class T> INLINE bool less(T a, T b) { return a < b; }
template <class T> INLINE bool less_or_equal(T a, T b) { return a <= b; }
template <class T> INLINE bool greater(T a, T b) { return a > b; }
template <class T> INLINE bool greater_or_equal(T a, T b) { return a >= b; }
template <class T> INLINE T where(bool condition, T a, T b) { return condition ? a : b; }

// Rounds toward zero and saturates, which C++ leaves undefined.
INLINE i64 whole(f32 x) {
  constexpr i64 LARGEST = 0x7fffffffffffffffLL;
  return x != x ? 0 : x >= 0x1p63f ? LARGEST : x <= -0x1p63f ? -LARGEST - 1 : i64(x);
}

template <class T>
INLINE T quantize(f32 x, f32 scale, T zero) {
  f32 low = T(-1) < 0 ? -128 : 0;
  return T(whole(clip(rintf(x / scale) + zero, low, low + 255)));
}

template <class T>
INLINE f32 dequantize(T x, f32 scale, T zero) {
  return f32(i64(x) - zero) * scale;
}

}  // namespace op

// Where padding and resizing find their sources along one axis.

INLINE int floor_mod(int at, int size) { return (at % size + size) % size; }
INLINE int pad_edge(int at, int size) { return min(max(at, 0), size - 1); }
INLINE int pad_wrap(int at, int size) { return floor_mod(at, size); }

INLINE int pad_reflect(int at, int size) {
  int folded = floor_mod(at, max(2 * size - 2, 1));
  return folded < size ? folded : 2 * size - 2 - folded;
}

template <int N>
struct Taps {
  int at[N];
  f32 weight[N];
};

// An axis that is resized. It computes in doubles, so that a coordinate that should be whole is.
struct Resized {
  int from, to;
  // The length of the result before it is rounded down.
  double length;

  INLINE double asymmetric(int i) const { return double(i) * from / length; }
  INLINE double centre(int i) const { return (i + .5) * from / length; }
  INLINE double half_pixel(int i) const { return centre(i) - .5; }
  INLINE double half_pixel_symmetric(int i) const { return from / 2. * (1 - to / length) + half_pixel(i); }
  INLINE double pytorch_half_pixel(int i) const { return to > 1 ? half_pixel(i) : 0; }
  INLINE double align_corners(int i) const { return to > 1 ? i * (from - 1.) / (to - 1) : 0; }
  INLINE double tf_half_pixel_for_nn(int i) const { return from == to && length == to ? i : centre(i); }

  INLINE Taps<1> only(double at) const { return {{pad_edge(int(at), from)}, {1}}; }
  INLINE Taps<1> round_prefer_floor(f32 at) const { return only(::ceil(at - .5)); }
  INLINE Taps<1> round_prefer_ceil(f32 at) const { return only(::floor(at + .5)); }
  INLINE Taps<1> floor(f32 at) const { return only(floorf(at)); }
  INLINE Taps<1> ceil(f32 at) const { return only(ceilf(at)); }

  INLINE Taps<2> linear(double at) const {
    int left = int(::floor(at));
    f32 part = f32(at - left);
    return {{pad_edge(left, from), pad_edge(left + 1, from)}, {1 - part, part}};
  }

  // Keys' cubic convolution, with the coefficient a.
  INLINE Taps<4> cubic(double at, f32 a, bool exclude_outside) const {
    Taps<4> taps;
    f32 total = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int source = int(::floor(at)) - 1 + i;
      f32 x = fabsf(f32(source - at));
      f32 weight = x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
      taps.at[i] = pad_edge(source, from);
      taps.weight[i] = exclude_outside && !within(source, from) ? 0 : weight;
      total += taps.weight[i];
    }
#pragma unroll
    for (int i = 0; i < 4; i++) taps.weight[i] /= total;
    return taps;
  }
};

# Work moved to the side of a resampling that has fewer pixels.

# If only every second pixel is read, the convolution before takes the stride and computes no others.
# Strided readers become slices first, which several of them then share.
rule stride-as-slice:
  s:conv(k:conv, ..., strides=[2, 2], x_perm=[]) if per_pixel(s), only_subsampled(k), keeps_axes(k)
  => s(subsample(k, s), ..., strides=[])
rule absorb-subsampling:
  s:slice(k:conv, start=0, step=2) if subsamples(s), keeps_axes(k) => strided(k, s)

# Equal pixels give equal results, so they may as well be repeated afterwards.
rule sink-upsampling:
  k:conv(r:resize(x, mode="nearest", x_perm=[]), ..., strides=[], x_perm=[])
  if per_pixel(k), repeats_pixels(r)
  => r(k(x, ...), shape=shape(k))

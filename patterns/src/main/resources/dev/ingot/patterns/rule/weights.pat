# Constants next to a kernel, folded into its weights, bias or padding. A batch norm arrives as a
# scale and a shift. Folding makes new constants, so weights that others share stay as they are.

# A constant matrix becomes the weights of a linear layer, which the rules below know.
rule matmul-as-linear: matmul(x, w:Constant) if matrix(w) => linear(x, transpose(w, perm=[1, 0]))

# Each output channel is linear in its weights and its bias. A factor that is not finite would turn
# the sum of terms with both signs into NaN. A mean must divide last, as 41 weights of 1 / 41 do not
# sum to 1. Weights that fit 16 bits would no longer do so once they are scaled.
rule fold-scale:
  f:mul|div(k:Weighted(x, w:Constant, b:Constant), c:Constant) if per_channel(c, k), finite(f(1, c)), no_mean(f, w), full_width(w)
  => k(x, f(w, per_weight(c, k)), f(b, per_output(c, k)))
rule fold-scale-without-bias:
  f:mul|div(k:Weighted(x, w:Constant), c:Constant) if per_channel(c, k), finite(f(1, c)), no_mean(f, w), full_width(w)
  => k(x, f(w, per_weight(c, k)))

# A scaler's factors go into the weights that follow. Its offsets stay: in the bias, one such as a
# timestamp's would cancel all digits of the result.
rule fold-scaler:
  k:linear(d:(x - m:Constant) * s:Constant, w:Constant, ..., x_perm=[]) if along_last(s, d), finite(s)
  => k(d, w * per_feature(s, d), ...)

# A constant that is added to each output channel is a part of its bias.
rule fold-shift:
  f:add|sub(k:Weighted(x, w, b:Constant), c:Constant) if per_channel(c, k)
  => k(x, w, f(b, per_output(c, k)))
rule fold-shift-without-bias:
  f:add|sub(k:Weighted(x, w), c:Constant) if per_channel(c, k)
  => k(x, w, f(0, per_output(c, k)))

rule fold-shift-into-compressed:
  k:compressed_linear(x, w) + c:Constant if along_last(c, k) => k(x, w, per_feature(c, k))

# A channels-last model scales and shifts after transposing. Doing so before lets the rules above see it.
rule scale-before-transpose:
  f:add|sub|mul|div(t:transpose(k:Weighted, perm=p), c:Constant) if broadcasts_into(c, t), unshared(t)
  => t(f(k, untranspose(c, p)))

# A convolution pads with zeros, and an average counts them if told to. A max_pool's padding never
# wins, so it is not the same as zeros and has no such rule.
rule fold-pad:
  k:conv(pad(x, pads=p), ..., pads=q, x_perm=[]) if only_spatial(p) => k(x, ..., pads=add_pads(p, q))
rule fold-pad-into-average:
  k:avg_pool(pad(x, pads=p), pads=[], x_perm=[]) if only_spatial(p)
  => k(x, pads=add_pads(p, []), counted_pads=add_pads(p, []))

# A channels-last model pads before transposing. Doing so after lets the rules above see it.
rule pad-after-transpose:
  k:conv|avg_pool(t:transpose(pad(x, pads=p), perm=q), ...) if only_spatial(permute_pads(p, q))
  => k(pad(t(x), pads=permute_pads(p, q)), ...)

# A 1 × 1 convolution mixes the channels of the one before it, and so may mix its weights instead.
rule merge-convs:
  b:conv(a:conv(x, w:Constant, ..., groups=1), v:Constant, c, strides=[], groups=1, x_perm=[])
  if per_pixel(b), unshared(a), saves_products(v, w)
  => a(x, mix(v, w), mix(v, bias(a)) + c)
rule merge-convs-without-bias:
  b:conv(a:conv(x, w:Constant, ..., groups=1), v:Constant, strides=[], groups=1, x_perm=[])
  if per_pixel(b), unshared(a), saves_products(v, w)
  => a(x, mix(v, w), mix(v, bias(a)))

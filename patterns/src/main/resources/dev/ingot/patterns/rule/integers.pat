# A matmul of dequantised values is the integer matmul, scaled. That holds if neither scale varies
# along an axis that the matmul sums over, and if the sums fit 32 bits.

rule integer-conv:
  k:conv(dequantize(x, xs, xz), dequantize(w, ws, wz), strides=s, dilations=d, pads=p, groups=g, x_perm=[])
  if scalar(xs), scalar(xz), along_first(ws, w), short_sums(k)
  => cast(conv_integer(x, w, xz, wz, strides=s, dilations=d, pads=p, groups=g), type="f32") * per_result(xs * ws, k)
rule integer-conv-with-bias:
  k:conv(dequantize(x, xs, xz), dequantize(w, ws, wz), b, strides=s, dilations=d, pads=p, groups=g, x_perm=[])
  if scalar(xs), scalar(xz), along_first(ws, w), short_sums(k)
  => cast(conv_integer(x, w, xz, wz, strides=s, dilations=d, pads=p, groups=g), type="f32") * per_result(xs * ws, k)
     + per_result(b, k)

rule integer-linear:
  k:linear(dequantize(x, xs, xz), dequantize(w, ws, wz), x_perm=[])
  if scalar(xs), along_first(ws, w), along_first(wz, w), short_sums(k)
  => cast(matmul_integer(x, transpose(w, perm=[1, 0]), xz, per_output(wz, k)), type="f32") * per_result(xs * ws, k)
rule integer-linear-with-bias:
  k:linear(dequantize(x, xs, xz), dequantize(w, ws, wz), b, x_perm=[])
  if scalar(xs), along_first(ws, w), along_first(wz, w), short_sums(k)
  => cast(matmul_integer(x, transpose(w, perm=[1, 0]), xz, per_output(wz, k)), type="f32") * per_result(xs * ws, k) + b

rule integer-matmul:
  k:matmul(dequantize(x, xs, xz), dequantize(y, ys, yz), x_perm=[], y_perm=[])
  if scalar(xs), along_last(ys, y), short_sums(k)
  => cast(matmul_integer(x, y, xz, yz), type="f32") * (xs * ys)

# The rules above take no transposition between the weights and the matmul.
rule transpose-integers:
  t:transpose(dequantize(w:Constant, s:Constant, z:Constant), perm=p)
  => dequantize(t(w), untranspose(s, inverse(p)), untranspose(z, inverse(p)))

# Adding 128 to both zero points changes no result, and kernels are fastest on unsigned bytes.
rule unsigned-activations:
  dequantize(quantize(x, s, z:Constant), t, y:Constant) if signed(z)
  => dequantize(quantize(x, s, cast(cast(z, type="f32") + 128, type="u8")), t, cast(cast(y, type="f32") + 128, type="u8"))

# With a positive scale, bytes are in the order of the numbers that they stand for. So what only picks
# elements may pick the bytes, if its result is quantised with the same scale and zero point again.
rule keep-bytes: quantize(dequantize(x, s, z), t, y) if same_levels(s, z, t, y) => x
rule pick-bytes:
  quantize(m:max_pool|reshape|transpose|slice(dequantize(x, s, z)), t, y) if same_levels(s, z, t, y) => m(x)

# A product of dequantised values is the integer product, scaled. That holds if neither scale varies
# along an axis that the product sums over.

rule integer-conv:
  k:conv(dequantize(x, xs, xz), dequantize(w, ws, wz), strides=s, dilations=d, pads=p, groups=g, x_perm=[])
  if scalar(xs), scalar(xz), along_first(ws, w)
  => cast(conv_integer(x, w, xz, wz, strides=s, dilations=d, pads=p, groups=g), type="f32") * per_result(xs * ws, k)
rule integer-conv-with-bias:
  k:conv(dequantize(x, xs, xz), dequantize(w, ws, wz), b, strides=s, dilations=d, pads=p, groups=g, x_perm=[])
  if scalar(xs), scalar(xz), along_first(ws, w)
  => cast(conv_integer(x, w, xz, wz, strides=s, dilations=d, pads=p, groups=g), type="f32") * per_result(xs * ws, k)
     + per_result(b, k)

rule integer-linear:
  k:linear(dequantize(x, xs, xz), dequantize(w, ws, wz), x_perm=[])
  if scalar(xs), along_first(ws, w), along_first(wz, w)
  => cast(matmul_integer(x, transpose(w, perm=[1, 0]), xz, per_output(wz, k)), type="f32") * per_result(xs * ws, k)
rule integer-linear-with-bias:
  k:linear(dequantize(x, xs, xz), dequantize(w, ws, wz), b, x_perm=[])
  if scalar(xs), along_first(ws, w), along_first(wz, w)
  => cast(matmul_integer(x, transpose(w, perm=[1, 0]), xz, per_output(wz, k)), type="f32") * per_result(xs * ws, k) + b

rule integer-matmul:
  matmul(dequantize(x, xs, xz), dequantize(y, ys, yz)) if scalar(xs), along_last(ys, y)
  => cast(matmul_integer(x, y, xz, yz), type="f32") * (xs * ys)

# The rules above take no transposition between the weights and the product.
rule transpose-integers:
  t:transpose(dequantize(w:Constant, s:Constant, z:Constant), perm=p)
  => dequantize(t(w), untranspose(s, inverse(p)), untranspose(z, inverse(p)))

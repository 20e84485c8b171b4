# Pointwise ops, applied by the kernel before it stores its result. That is sound as long as they do
# not enlarge the result. The driver sees to it that nothing else needs the value in between.

rule fuse-unary: f:Unary(k:Kernel) if has_room(k) => k |> f

rule fuse-binary:
  f:Binary(k:Kernel, other) if broadcasts_into(other, k), has_room(k) => k |> f(_, other)
rule fuse-reversed-binary:
  f:Binary(other, k:Kernel) if broadcasts_into(other, k), has_room(k) => k |> f(other, _)

# A reshape changes no element, so a function of one element can go first.
rule fuse-unary-through-reshape: f:Unary(r:reshape(k:Kernel)) if has_room(k) => r(k |> f)

# An integer kernel scales its sums as floats, and stores them as bytes again.
rule fuse-cast: c:cast(k:conv_integer|matmul_integer, type="f32") if has_room(k) => k |> c
rule fuse-quantize:
  quantize(k:conv_integer|matmul_integer, scale, zero) if has_room(k) => k |> quantize(_, scale, zero)

# Some quantisers round a result to bytes just before they add a residual. The kernel can do both.
rule fuse-dequantized-sum:
  dequantize(k:conv_integer|matmul_integer, scale, zero:Constant) + other
  if bytes(zero), broadcasts_into(other, k), has_room(k)
  => k |> cast(type="f32") |> sub(_, cast(zero, type="f32")) |> mul(_, scale) |> add(_, other)

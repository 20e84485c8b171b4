# What surrounds an attention. The op itself is recognised in Java, by FuseAttention.

# A mask is often broadcast over all heads and queries, and inverting it should not write that out.
rule not-before-expand: not(e:expand(x)) => e(not(x))

# The scores are linear in the queries and in the keys.
rule attention-scaled-queries:
  a:attention(f:mul|div(q, c:Constant), ..., scale=s) if scalar(c) => a(q, ..., scale=number(f(constant(s), c)))
rule attention-scaled-keys:
  a:attention(q, f:mul|div(k, c:Constant), ..., scale=s) if scalar(c) => a(q, k, ..., scale=number(f(constant(s), c)))

# A rotary embedding turns each pair of features by an angle. Both patterns are its definition.
rule rotary:
  x * cos + concat(neg(b:slice(x)), a:slice(x), axis=-1) * sin if halves(a, b) => rotary(x, cos, sin)
rule rotary-interleaved:
  x * cos + r:reshape(p:concat(s:reshape(neg(b:slice(x))), t:reshape(a:slice(x)), axis=-1)) * sin
  if alternate(a, b, p) => rotary(x, cos, sin, interleaved=true)

# Features beyond the angles pass through it.
rule rotary-partial:
  concat(r:rotary(a:slice(x), cos, sin, x_perm=[]), b:slice(x), axis=-1) if split(a, b) => r(x, cos, sin)

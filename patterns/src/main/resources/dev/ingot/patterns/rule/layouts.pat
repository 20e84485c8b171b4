# Transpositions, absorbed into the kernel on either side. A kernel reads and writes through strides,
# so these move no data. A transposition that others read too stays for them.

rule absorb-into-result: t:transpose(k:Kernel) if has_room(k) => k |> t

rule absorb-into-input:
  k:Strided|matmul|attention|rotary(transpose(x, perm=p), ..., x_perm=q) => k(x, ..., x_perm=compose(p, q))
rule absorb-into-second-operand:
  k:matmul|attention(x, transpose(y, perm=p), ..., y_perm=q) => k(x, y, ..., y_perm=compose(p, q))
rule absorb-into-third-operand:
  k:attention(x, y, transpose(z, perm=p), ..., z_perm=q) => k(x, y, z, ..., z_perm=compose(p, q))

# The new rows of a KV cache are transposed as they are appended.
rule absorb-into-appended:
  c:concat(x, transpose(y, perm=p), y_perm=q) => c(x, y, y_perm=compose(p, q))

# Grouped-query attention reads one head of keys and values for several of queries.
rule group-heads:
  a:attention(q, r:reshape(e:expand(k)), s:reshape(f:expand(v)), ..., y_perm=[], z_perm=[])
  if repeats_heads(r), repeats_heads(s)
  => a(q, reshape(k, shape=unrepeated(r)), reshape(v, shape=unrepeated(s)), ...)

# The kernel meets a transposed operand in that operand's own layout.
rule absorb-into-post-op:
  f:Binary(k:Kernel, t:transpose(x, perm=p)) if broadcasts_into(t, k), has_room(k)
  => k |> transpose(perm=inverse(p)) |> f(_, x) |> t
rule absorb-into-reversed-post-op:
  f:Binary(t:transpose(x, perm=p), k:Kernel) if broadcasts_into(t, k), has_room(k)
  => k |> transpose(perm=inverse(p)) |> f(x, _) |> t

# What no kernel has absorbed yet sinks through pointwise ops and views, toward one that can, or its inverse.
rule merge-transposes: transpose(transpose(x, perm=p), perm=q) => transpose(x, perm=compose(p, q))
rule sink-below-unary: f:Unary(t:transpose(x)) if unshared(t) => t(f(x))
rule sink-below-binary: f:Binary(transpose(x, perm=p), transpose(y, perm=p)) => transpose(f(x, y), perm=p)
rule sink-below-constant:
  f:Binary(t:transpose(x, perm=p), c:Constant) if broadcasts_into(c, t), unshared(t)
  => t(f(x, untranspose(c, p)))
rule sink-below-reversed-constant:
  f:Binary(c:Constant, t:transpose(x, perm=p)) if broadcasts_into(c, t), unshared(t)
  => t(f(untranspose(c, p), x))
rule sink-below-slice:
  s:slice(t:transpose(x, perm=p), axis=a) if only_sliced(t) => t(s(x, axis=source_axis(a, p)))
rule sink-below-reshape:
  r:reshape(t:transpose(x)) if regroups(r), unshared(t)
  => transpose(reshape(x, shape=regrouped_shape(r)), perm=regrouped_perm(r))

# Moving axes of size 1 leaves the elements in their order.
rule transpose-as-reshape: t:transpose(x, perm=p) if keeps_order(x, p) => reshape(x, shape=shape(t))

# Sinking can leave two reshapes in a row.
rule merge-sunk-reshapes: outer:reshape(inner:reshape(x)) => reshape(x, shape=shape(outer))

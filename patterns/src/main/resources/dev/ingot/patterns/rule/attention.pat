# Attention. The scale and the mask are the graph's own, whatever they are. The second operand of the
# first product is the keys transposed, which y_perm undoes.

rule attention:
  matmul(softmax(matmul(q, k), axis=-1), v) => attention(q, k, v, y_perm=swap_last(k))
rule attention-masked:
  matmul(softmax(matmul(q, k) + mask, axis=-1), v) => attention(q, k, v, mask, y_perm=swap_last(k))
rule attention-scaled:
  matmul(softmax(f:mul|div(matmul(q, k), c:Constant), axis=-1), v) if scalar(c)
  => attention(q, k, v, scale=number(f(1, c)), y_perm=swap_last(k))
rule attention-scaled-masked:
  matmul(softmax(f:mul|div(matmul(q, k), c:Constant) + mask, axis=-1), v) if scalar(c)
  => attention(q, k, v, mask, scale=number(f(1, c)), y_perm=swap_last(k))

# A mask that selects stays a selection. As an addition, it would not hide a NaN or an infinity.
rule attention-shown:
  matmul(softmax(where(shown, matmul(q, k), fill:Constant), axis=-1), v) if scalar(fill)
  => attention(q, k, v, shown, fill=number(fill), y_perm=swap_last(k))
rule attention-hidden:
  matmul(softmax(where(hidden, fill:Constant, matmul(q, k)), axis=-1), v) if scalar(fill)
  => attention(q, k, v, not(hidden), fill=number(fill), y_perm=swap_last(k))
rule attention-scaled-shown:
  matmul(softmax(where(shown, f:mul|div(matmul(q, k), c:Constant), fill:Constant), axis=-1), v)
  if scalar(c), scalar(fill)
  => attention(q, k, v, shown, scale=number(f(1, c)), fill=number(fill), y_perm=swap_last(k))
rule attention-scaled-hidden:
  matmul(softmax(where(hidden, fill:Constant, f:mul|div(matmul(q, k), c:Constant)), axis=-1), v)
  if scalar(c), scalar(fill)
  => attention(q, k, v, not(hidden), scale=number(f(1, c)), fill=number(fill), y_perm=swap_last(k))

# A mask is often broadcast over all heads and queries, and inverting it should not write that out.
rule not-before-expand: not(e:expand(x)) => e(not(x))

# The scores are linear in the queries and in the keys.
rule attention-scaled-queries:
  a:attention(f:mul|div(q, c:Constant), ..., scale=s) if scalar(c) => a(q, ..., scale=number(f(constant(s), c)))
rule attention-scaled-keys:
  a:attention(q, f:mul|div(k, c:Constant), ..., scale=s) if scalar(c) => a(q, k, ..., scale=number(f(constant(s), c)))

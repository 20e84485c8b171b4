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

# The scores are linear in the queries and in the keys.
rule attention-scaled-queries:
  a:attention(f:mul|div(q, c:Constant), ..., scale=s) if scalar(c) => a(q, ..., scale=number(f(constant(s), c)))
rule attention-scaled-keys:
  a:attention(q, f:mul|div(k, c:Constant), ..., scale=s) if scalar(c) => a(q, k, ..., scale=number(f(constant(s), c)))

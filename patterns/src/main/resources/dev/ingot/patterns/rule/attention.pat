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

# A mask that selects is one that adds, if its fill swamps any score. The scores must come straight from
# the product, since an earlier mask could be as large as the fill. Queries and keys must be finite.
rule mask-by-adding:
  p:softmax(where(hidden, c:Constant, s:matmul(q, k))) if overwhelming(c) => p(s + where(hidden, c, 0))
rule keep-by-adding:
  p:softmax(where(shown, s:matmul(q, k), c:Constant)) if overwhelming(c) => p(s + where(shown, 0, c))
rule mask-scaled-by-adding:
  p:softmax(where(hidden, c:Constant, s:mul|div(m:matmul(q, k), f:Constant))) if overwhelming(c), finite(s(1, f))
  => p(s + where(hidden, c, 0))
rule keep-scaled-by-adding:
  p:softmax(where(shown, s:mul|div(m:matmul(q, k), f:Constant), c:Constant)) if overwhelming(c), finite(s(1, f))
  => p(s + where(shown, 0, c))

# The scores are linear in the queries and in the keys.
rule attention-scaled-queries:
  a:attention(f:mul|div(q, c:Constant), ..., scale=s) if scalar(c) => a(q, ..., scale=number(f(constant(s), c)))
rule attention-scaled-keys:
  a:attention(q, f:mul|div(k, c:Constant), ..., scale=s) if scalar(c) => a(q, k, ..., scale=number(f(constant(s), c)))

# Zero is the default fill, and the rules that fold padding expect it so.
rule pad-with-zero: p:pad(x, 0) => p(x)

# A reshape keeps the order of elements, so only the last shape matters.
rule merge-reshapes: outer:reshape(inner:reshape(x)) => reshape(x, shape=shape(outer))

# A negated condition would be a pass over booleans of its own.
rule where-not: where(not(c), a, b) => where(c, b, a)

# A gated residual. The addition moves to the smaller tensor.
rule factor-residual: x + x * s if smaller(s, x) => x * (s + 1)

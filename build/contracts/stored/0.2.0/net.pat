# A square needs the kernel's result only once.
rule fuse-square: k:Kernel * k if has_room(k) => k |> pow(_, 2)

# A slope is an attribute, and a factor is a constant.
rule spell-leaky: leaky_relu(x, alpha=a) => prelu(x, constant(a))

# Dividing by a constant is multiplying by its reciprocal.
rule by-reciprocal: x / c:Constant => x * (1 / c)

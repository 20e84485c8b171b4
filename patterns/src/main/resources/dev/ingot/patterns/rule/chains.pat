# Pointwise ops that no kernel has taken, applied in the same pass as the light op before them.
# These rules run after all others, so they never take an op from a kernel. They are sound for the
# reasons that those in post-ops.pat are.

rule chain-unary: f:Unary|cast(k:Unary|Binary|Norm|cast) if has_room(k) => k |> f

rule chain-binary:
  f:Binary(k:Unary|Binary|Norm|cast, other) if broadcasts_into(other, k), has_room(k)
  => k |> f(_, other)
rule chain-reversed-binary:
  f:Binary(other, k:Unary|Binary|Norm|cast) if broadcasts_into(other, k), has_room(k)
  => k |> f(other, _)

rule chain-quantize:
  quantize(k:Unary|Binary|Norm|cast, scale, zero) if has_room(k) => k |> quantize(_, scale, zero)

# A post-op cannot read its kernel's result twice, but it can square it.
rule fuse-square: k:Kernel * k if has_room(k) => k |> pow(_, 2)

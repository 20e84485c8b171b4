# Activations as exporters decompose them. Each rule is the function's definition, so it holds for
# every x. A lookalike with another constant does not match, and gets a remark.

rule silu: x * sigmoid(x) => silu(x)
rule mish: x * tanh(softplus(x)) => mish(x)

rule softsign: x / (abs(x) + 1) => softsign(x)
rule swish:    x * sigmoid(x * c:Constant) if scalar(c) => swish(x, alpha=number(c))

rule gelu-erf:         x * 0.5 * (1 + erf(x / 1.4142135)) => gelu(x)
rule gelu-erf-product: x * 0.5 * (1 + erf(x * 0.70710678)) => gelu(x)

rule gelu-tanh:          x * 0.5 * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))) => gelu_tanh(x)
rule gelu-tanh-power:    x * 0.5 * (1 + tanh(0.7978846 * (x + 0.044715 * pow(x, 3)))) => gelu_tanh(x)
rule gelu-tanh-factored: x * 0.5 * (1 + tanh(x * 0.7978846 * (1 + 0.044715 * x * x))) => gelu_tanh(x)

rule hardsigmoid:         clip(x + 3, min=0, max=6) / 6 => hardsigmoid(x, alpha=0.16666667)
rule hardsigmoid-product: clip(x + 3, min=0, max=6) * 0.16666667 => hardsigmoid(x, alpha=0.16666667)

rule hardswish:         x * clip(x + 3, min=0, max=6) / 6 => hardswish(x)
rule hardswish-product: x * clip(x + 3, min=0, max=6) * 0.16666667 => hardswish(x)
rule hardswish-gate:    x * hardsigmoid(x, alpha=0.16666667) => hardswish(x)

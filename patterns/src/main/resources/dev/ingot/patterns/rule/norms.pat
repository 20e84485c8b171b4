# Normalisations over the last axis, as exporters decompose them. A layer norm is recognised as what
# it is: the RMS norm of the centred values. The variance as E[x²] - E[x]² is left as written.

rule mean-square: m:reduce_mean(pow(x, 2)) => m(x * x)

rule rms-norm:
  x / sqrt(reduce_mean(x * x, axes=[-1]) + e:Constant) if scalar(e) => rms_norm(x, epsilon=number(e))
rule rms-norm-reciprocal:
  x * reciprocal(sqrt(reduce_mean(x * x, axes=[-1]) + e:Constant)) if scalar(e) => rms_norm(x, epsilon=number(e))
rule rms-norm-quotient:
  x * (1 / sqrt(reduce_mean(x * x, axes=[-1]) + e:Constant)) if scalar(e) => rms_norm(x, epsilon=number(e))
rule rms-norm-power:
  x * pow(reduce_mean(x * x, axes=[-1]) + e:Constant, -0.5) if scalar(e) => rms_norm(x, epsilon=number(e))

rule layer-norm: rms_norm(x - reduce_mean(x, axes=[-1]), ..., epsilon=e) => layer_norm(x, ..., epsilon=e)

# A constant for each feature is the scale or the shift that the norm would apply next.
rule norm-scale: n:layer_norm|rms_norm(x) * c:Constant if along_last(c, x) => n(x, per_feature(c, x))
rule norm-shift: n:layer_norm(x, scale) + c:Constant if along_last(c, x) => n(x, scale, per_feature(c, x))

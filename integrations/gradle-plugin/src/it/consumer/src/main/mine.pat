# A rule that changes results, so that a test can see it.
rule flip: abs(x) => neg(x)

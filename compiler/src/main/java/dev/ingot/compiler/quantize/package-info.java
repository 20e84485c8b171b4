/** Quantisation: static int8 from sample inputs, or 8-bit and 4-bit weights without any. */
@NullMarked
package dev.ingot.compiler.quantize;

import org.jspecify.annotations.NullMarked;

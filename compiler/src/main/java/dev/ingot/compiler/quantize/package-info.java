/** Static quantisation: calibrates a model on sample inputs, and turns its layers to 8 bits. */
@NullMarked
package dev.ingot.compiler.quantize;

import org.jspecify.annotations.NullMarked;

/** Tensors, their element types, their comparison, and NumPy's {@code .npy} files. */
@NullMarked
package dev.ingot.tensor;

import org.jspecify.annotations.NullMarked;

/**
 * Lowers the GPU's nodes of a placed graph to CUDA C++. Each kernel is a generated struct, which
 * says how to address its operands and how to finish its result, inside a hand-written skeleton
 * from this package's resources. No name or other text of the user's reaches that source.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.codegen.cuda;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

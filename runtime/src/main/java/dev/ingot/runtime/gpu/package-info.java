/**
 * What the generated code of a GPU model calls. It only takes down copies and launches, and needs
 * neither a GPU nor JCuda.
 */
@NullMarked
package dev.ingot.runtime.gpu;

import org.jspecify.annotations.NullMarked;

/** Owners of the CUDA driver's handles. It is the only package with JCuda types. */
@NullMarked
package dev.ingot.runtime.cuda.driver;

import org.jspecify.annotations.NullMarked;

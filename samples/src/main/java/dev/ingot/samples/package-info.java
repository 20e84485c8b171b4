/** Small programs that use Ingot as a library. */
@NullMarked
package dev.ingot.samples;

import org.jspecify.annotations.NullMarked;

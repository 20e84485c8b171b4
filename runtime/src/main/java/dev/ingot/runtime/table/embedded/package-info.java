/** The storage that keeps tables in this process, with sparse rows outside the heap. */
@NullMarked
package dev.ingot.runtime.table.embedded;

import org.jspecify.annotations.NullMarked;

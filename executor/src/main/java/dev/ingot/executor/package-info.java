/** Jobs over files. {@link dev.ingot.executor.Job} is the way in. */
@NullMarked
package dev.ingot.executor;

import org.jspecify.annotations.NullMarked;

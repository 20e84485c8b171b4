/** How a compiled model reaches Spark's executors, each of which loads it once. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.spark.shipping;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

/** The cluster of {@code ingot job --spark}, which the executor finds as a service. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.spark.job;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

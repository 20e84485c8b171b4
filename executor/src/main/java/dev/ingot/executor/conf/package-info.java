/**
 * Job files, feed files and file lists, read into plain records. No other package has protobuf's
 * types.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.executor.conf;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

/** Gets the settings for offload: from DeepSpeed's JSON, or from a budget of memory. */
@NullMarked
package dev.ingot.compiler.offload;

import org.jspecify.annotations.NullMarked;

/**
 * Where parameters and an optimiser's state live if they do not stay where they are used: the
 * settings, and the scratch files that hold them on disk.
 */
@NullMarked
package dev.ingot.runtime.offload;

import org.jspecify.annotations.NullMarked;

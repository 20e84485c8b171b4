/** Where a call's time goes, step by step, against what this machine can do. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.profile;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

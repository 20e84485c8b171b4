/** Where a call's time goes, step by step, against what this machine can do. */
@NullMarked
package dev.ingot.compiler.profile;

import org.jspecify.annotations.NullMarked;

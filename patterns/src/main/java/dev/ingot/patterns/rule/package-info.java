/** The rule language: its parser, matcher, guards and functions, and the built-in rules. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.patterns.rule;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;

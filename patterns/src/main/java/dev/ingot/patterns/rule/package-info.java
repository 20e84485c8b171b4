/** The rule language: its parser, matcher, guards and functions, and the built-in rules. */
@NullMarked
package dev.ingot.patterns.rule;

import org.jspecify.annotations.NullMarked;

/** The lexer and the parser that ANTLR generates. */
@ApiStatus.Internal
package dev.ingot.patterns.rule.grammar;

import org.jetbrains.annotations.ApiStatus;

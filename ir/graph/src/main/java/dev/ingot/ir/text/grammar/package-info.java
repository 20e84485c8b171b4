/** The lexer and the parser that ANTLR generates. */
@ApiStatus.Internal
package dev.ingot.ir.text.grammar;

import org.jetbrains.annotations.ApiStatus;

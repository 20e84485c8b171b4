package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.type.Dim;
import java.util.function.Function;

/** Spells a size as Java arithmetic on {@code long}s, given the variable of each symbol. */
record JavaSizes(Function<String, CodeBlock> variables) implements Dim.Algebra<CodeBlock> {
  @Override
  public CodeBlock constant(long value) {
    return JavaText.integer(value);
  }

  @Override
  public CodeBlock symbol(String name) {
    return variables.apply(name);
  }

  /** A size is a sum of products, so no sum is ever a factor, and none needs brackets. */
  @Override
  public CodeBlock plus(CodeBlock left, CodeBlock right) {
    return CodeBlock.of("$L + $L", left, right);
  }

  @Override
  public CodeBlock times(CodeBlock left, CodeBlock right) {
    return CodeBlock.of("$L * $L", left, right);
  }

  @Override
  public CodeBlock floorDiv(CodeBlock dividend, CodeBlock divisor) {
    return CodeBlock.of("$T.floorDiv($L, $L)", Math.class, dividend, divisor);
  }

  @Override
  public CodeBlock min(CodeBlock left, CodeBlock right) {
    return CodeBlock.of("$T.min($L, $L)", Math.class, left, right);
  }

  @Override
  public CodeBlock max(CodeBlock left, CodeBlock right) {
    return CodeBlock.of("$T.max($L, $L)", Math.class, left, right);
  }
}

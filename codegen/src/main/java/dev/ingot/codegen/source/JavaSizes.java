package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.type.Dim;
import java.util.function.Function;

/**
 * Prints a size as a Java expression, given the variable of each symbol.
 *
 * @param symbolic whether it calls the recorder's arithmetic on symbolic sizes, and not Java's on
 *     {@code long}s
 */
record JavaSizes(Function<String, CodeBlock> variables, boolean symbolic)
    implements Dim.Algebra<CodeBlock> {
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
    return symbolic ? call("plus", left, right) : CodeBlock.of("$L + $L", left, right);
  }

  @Override
  public CodeBlock times(CodeBlock left, CodeBlock right) {
    return symbolic ? call("times", left, right) : CodeBlock.of("$L * $L", left, right);
  }

  @Override
  public CodeBlock floorDiv(CodeBlock dividend, CodeBlock divisor) {
    return call("floorDiv", dividend, divisor);
  }

  @Override
  public CodeBlock min(CodeBlock left, CodeBlock right) {
    return call("min", left, right);
  }

  @Override
  public CodeBlock max(CodeBlock left, CodeBlock right) {
    return call("max", left, right);
  }

  private CodeBlock call(String function, CodeBlock left, CodeBlock right) {
    CodeBlock owner = symbolic ? CodeBlock.of("k") : CodeBlock.of("$T", Math.class);
    return CodeBlock.of("$L.$L($L, $L)", owner, function, left, right);
  }
}

package dev.ingot.runtime.program;

import java.util.List;

/**
 * What a kernel computes before its post-ops. {@link Recorder} describes each operation; the
 * families that extend this interface hold their operands and infer their results.
 */
public sealed interface Operation
    permits Convolution, Product, Pooling, AlongAxes, Pointwise, Assembly, Indexing, Backward {
  List<Value> operands();

  /**
   * Infers the result.
   *
   * @throws IngotException if the operands do not fit together
   */
  ValueType resultType();
}

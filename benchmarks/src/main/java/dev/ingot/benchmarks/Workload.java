package dev.ingot.benchmarks;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A model, and how to make its inputs.
 *
 * @param samples real data for some of the inputs, of any size
 * @param constants those of the samples that decide a shape, and so must be compiled in
 * @param sizes the symbolic sizes that all calls share
 */
record Workload(
    Path file,
    Map<String, TensorType> types,
    Map<String, Tensor> samples,
    Map<String, Tensor> constants,
    Map<String, Long> sizes) {
  /** Returns the inputs of a call: samples that are cut or repeated to size, or random tensors. */
  Map<String, Tensor> inputs(Map<String, Long> varied) {
    Map<String, Dim> symbols = new HashMap<>();
    sizes.forEach((symbol, size) -> symbols.put(symbol, Dim.of(size)));
    varied.forEach((symbol, size) -> symbols.put(symbol, Dim.of(size)));
    RandomTensors random = new RandomTensors(0);
    Map<String, Tensor> inputs = new LinkedHashMap<>();
    types.forEach(
        (name, declared) -> {
          long[] shape = shape(name, declared.substitute(symbols));
          Tensor sample = samples.get(name);
          inputs.put(
              name,
              sample == null || sample.elementCount() == 0
                  ? random.next(declared.element(), shape)
                  : tiled(sample, shape));
        });
    return inputs;
  }

  private static long[] shape(String input, TensorType type) {
    for (Dim size : type.shape()) {
      if (!size.isConstant()) {
        throw new IngotException(
            "input %s: is %s, so it needs --dim %s=SIZE or --shape".formatted(input, type, size));
      }
    }
    return type.sizes();
  }

  /** Each coordinate wraps around at the end of the sample's axis. */
  private static Tensor tiled(Tensor sample, long[] shape) {
    if (Arrays.equals(sample.shape(), shape)) {
      return sample;
    }
    Tensor tensor = Tensor.zeros(sample.elementType(), shape);
    for (int index = 0; index < tensor.elementCount(); index++) {
      long rest = index;
      long from = 0;
      long stride = 1;
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        from += rest % shape[axis] % sample.size(axis) * stride;
        rest /= shape[axis];
        stride *= sample.size(axis);
      }
      sample.copyTo((int) from, tensor, index, 1);
    }
    return tensor;
  }
}

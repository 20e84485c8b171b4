package dev.ingot.runtime.loops.index;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.RefusedValueException;
import java.util.List;

/** Takes from each row of scores the one that its label names. All tensors are row-major. */
public record PickClass() implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements scores = operands.get(0);
    Elements labels = operands.get(1);
    long rows = result.layout().count();
    long classes = scores.layout().shape().fromEnd(1);
    return () -> {
      for (long row = 0; row < rows; row++) {
        long at = labels.layout().offset() + row;
        double label =
            labels.type() == ElementType.F32 ? labels.getFloat(at) : (double) labels.getLong(at);
        if (label < 0 || label >= (double) classes || label != Math.rint(label)) {
          throw new RefusedValueException(
              "the label " + label + " is no class from 0 to " + (classes - 1));
        }
        result.setFloat(
            result.layout().offset() + row,
            scores.getFloat(scores.layout().offset() + row * classes + (long) label));
      }
    };
  }
}

package dev.ingot.executor.score;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How examples become results.
 *
 * @param padded whether the model takes only full batches, so that a short one is filled up
 * @param batched whether the model has an axis for the examples
 * @param kept the names of the columns or slots that start each result
 * @param inspected the name of the value whose mean is wanted
 */
record Recipe(
    int batchSize,
    boolean padded,
    boolean batched,
    OnBadLine onBadLine,
    ScoreSettings.ResultFormat format,
    List<String> kept,
    List<Written> outputs,
    @Nullable String inspected)
    implements Serializable {
  /** The advice for a value that has no row for each example. */
  static final String WITHOUT_BATCHES = "; score { batched: false } makes a call for each";

  /**
   * A value to write, which is an output of the model or one of its inputs.
   *
   * @param width the cells that an example has in a CSV file, or {@link #OPEN} if the data decides
   * @param classes what each element stands for, if the model says so
   */
  record Written(String name, int width, List<String> classes) implements Serializable {
    static final int OPEN = -1;

    static Written of(Node value, boolean batched) {
      TensorType type = value.type();
      if (type.isRagged()) {
        return new Written(value.name(), 1, List.of());
      }
      Dim width = (batched ? type.withSize(0, Dim.ONE) : type).elementCount();
      return new Written(
          value.name(),
          width.isConstant() ? Math.toIntExact(width.value()) : OPEN,
          batched ? classesOf(value) : List.of());
    }

    private static List<String> classesOf(Node value) {
      if (!value.is(Categorical.NAME_CLASSES)
          || value.type().rank() != 2
          || !value.operand(1).isConstant()) {
        return List.of();
      }
      Tensor classes = value.operand(1).load();
      return classes.elementType() == ElementType.STRING
          ? List.of(classes.toStringArray())
          : Arrays.stream(classes.toLongArray()).mapToObj(Long::toString).toList();
    }

    /** Names the cell of one element among {@code count}. */
    String column(int element, int count) {
      if (!classes.isEmpty()) {
        return name + "_" + classes.get(element);
      }
      return count == 1 ? name : name + "_" + element;
    }
  }
}

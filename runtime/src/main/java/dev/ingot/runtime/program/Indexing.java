package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The operations that read or write {@code x} at positions which a tensor lists. */
public sealed interface Indexing extends Operation {
  Value x();

  Value indices();

  @Override
  default List<Value> operands() {
    return List.of(x(), indices());
  }

  private static void requireIndices(Value indices) {
    Operands.requireType(indices, ElementType.I64, ElementType.I32);
  }

  /** Returns the shape of the slices of {@code x} that the rows of {@code indices} pick. */
  private static Dims picked(Value x, Value indices, int batchDims) {
    requireIndices(indices);
    Operands.require(
        batchDims >= 0
            && batchDims < indices.rank()
            && batchDims + indices.shape().fromEnd(1) <= x.rank()
            && indices.shape().range(0, batchDims).equals(x.shape().range(0, batchDims)),
        "%s does not index %s after %s batch axes",
        indices,
        x,
        batchDims);
    return indices
        .shape()
        .dropLast(1)
        .append(x.shape().from(batchDims + (int) indices.shape().fromEnd(1)));
  }

  /** See {@link Recorder#gather}. */
  record Gather(Value x, Value indices, int axis) implements Indexing {
    @Override
    public ValueType resultType() {
      requireIndices(indices);
      Operands.requireAxis(x, axis);
      return x.type()
          .with(x.shape().range(0, axis).append(indices.shape()).append(x.shape().from(axis + 1)));
    }
  }

  /** See {@link Recorder#pickClass}. */
  record Pick(Value x, Value indices) implements Indexing {
    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32);
      Operands.requireRankAtLeast(x, 1);
      Operands.require(
          indices.shape().product() == x.shape().dropLast(1).product(),
          "%s has no label for each row of %s",
          indices,
          x);
      return x.type().with(indices.shape());
    }
  }

  /** See {@link Recorder#gatherElements}. */
  record GatherElements(Value x, Value indices, int axis) implements Indexing {
    @Override
    public ValueType resultType() {
      requireIndices(indices);
      Operands.requireAxis(x, axis);
      Operands.require(
          indices.rank() == x.rank()
              && IntStream.range(0, x.rank())
                  .allMatch(i -> i == axis || indices.size(i) <= x.size(i)),
          "%s does not index %s along axis %s",
          indices,
          x,
          axis);
      return x.type().with(indices.shape());
    }
  }

  /** See {@link Recorder#gatherNd}. */
  record GatherNd(Value x, Value indices, int batchDims) implements Indexing {
    @Override
    public ValueType resultType() {
      return x.type().with(picked(x, indices, batchDims));
    }
  }

  /** See {@link Recorder#scatterNd}. */
  record ScatterNd(Value x, Value indices, Value updates, @Nullable Binary combine)
      implements Indexing {
    @Override
    public List<Value> operands() {
      return List.of(x, indices, updates);
    }

    @Override
    public ValueType resultType() {
      ValueType expected = x.type().with(picked(x, indices, 0));
      Operands.require(
          updates.type().equals(expected), "expected updates of %s, but got %s", expected, updates);
      Operands.require(
          combine == null
              || Operands.combinedType(combine, x.elementType(), updates) == x.elementType(),
          "%s cannot update %s",
          combine,
          x);
      return x.type();
    }
  }
}

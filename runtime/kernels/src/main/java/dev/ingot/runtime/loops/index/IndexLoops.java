package dev.ingot.runtime.loops.index;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Indexing;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.runtime.loops.pointwise.RowFunction;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.RefusedValueException;
import java.util.List;

/** The loops that follow a tensor of indices. They check each index before they use it. */
public final class IndexLoops {
  private IndexLoops() {}

  /** Picks slices along {@code axis}. The result, the data and the indices are row-major. */
  public static Loop gather(int axis) {
    return new Gather(new SliceMover(axis + 1, new AlongAxis(axis)));
  }

  /** Picks single elements along {@code axis}, in any layouts. */
  public static Loop gatherElements(int axis) {
    return new Gather(
        (result, operands) -> {
          Elements x = operands.get(0);
          Elements indices = operands.get(1);
          Layout lineStarts =
              new Layout(
                  x.type(),
                  result.layout().shape(),
                  x.layout().strides().with(axis, 0),
                  x.layout().offset(),
                  1);
          Cursor cursor = Cursor.byElements(result.layout(), indices.layout(), lineStarts);
          return () -> {
            cursor.rewind();
            while (cursor.next()) {
              long picked = checked(indices, cursor.index(1), x.layout(), axis);
              result.copyRun(cursor.index(0), x, cursor.index(2) + picked * x.stride(axis), 1);
            }
          };
        });
  }

  /** Picks the slices that the rows of the indices name. All tensors are row-major. */
  public static Loop gatherSlices(int batchDims) {
    return new Gather(
        new SliceMover(
            0,
            (result, operands) -> {
              Elements x = operands.get(0);
              Slices slices = new Slices(x, operands.get(1), batchDims);
              return () -> {
                for (long i = 0; i < slices.count; i++) {
                  result.copyRun(
                      result.layout().offset() + i * slices.length,
                      x,
                      slices.start(i),
                      slices.length);
                }
              };
            }));
  }

  /**
   * Updates slices of what the result holds. The operands are the indices and the updates, and all
   * tensors are row-major.
   */
  public static Loop scatterSlices(Indexing.Update how) {
    Binary combine =
        switch (how) {
          case REPLACE -> null;
          case ADD -> Binary.ADD;
          case MUL -> Binary.MUL;
          case MAX -> Binary.MAX;
          case MIN -> Binary.MIN;
        };
    return new SliceMover(
        0,
        (result, operands) -> {
          Slices slices = new Slices(result, operands.get(0), 0);
          Elements updates = operands.get(1);
          RowFunction function =
              combine == null ? null : RowFunction.binary(combine, true, result.type());
          RowBuffer update = new RowBuffer(updates);
          RowBuffer old = new RowBuffer(updates);
          return () -> {
            for (long i = 0; i < slices.count; i++) {
              long start = slices.start(i);
              for (long done = 0; done < slices.length; done += RowBuffer.CAPACITY) {
                int count = (int) Math.min(RowBuffer.CAPACITY, slices.length - done);
                updates.read(
                    updates.layout().offset() + i * slices.length + done, 1, update, count);
                if (function != null) {
                  result.read(start + done, 1, old, count);
                  function.body.apply(update, old, count);
                }
                result.write(start + done, 1, update, count);
              }
            }
          };
        });
  }

  /** Writes the numbers from zero into a dense vector. */
  public static Loop iota() {
    return (result, operands) ->
        () -> {
          for (long i = 0; i < result.size(0); i++) {
            result.setLong(result.layout().offset() + i, i);
          }
        };
  }

  /** Reads an index into {@code axis} of {@code x}, and counts it from the start. */
  public static long checked(Elements indices, long at, Layout x, int axis) {
    long index = indices.getLong(at);
    long size = x.shape().get(axis);
    if (index < -size || index >= size) {
      throw new RefusedValueException(
          "the index %d is out of range for axis %d of %s%s"
              .formatted(index, axis, x.type(), x.shape()));
    }
    return index < 0 ? index + size : index;
  }

  /**
   * The loop of {@link #gather}, as a record, so that a stored plan can hold a transformer's
   * embeddings.
   */
  private record AlongAxis(int axis) implements Loop {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      Elements x = operands.get(0);
      Elements indices = operands.get(1);
      long outer = x.layout().shape().range(0, axis).product();
      long inner = x.layout().shape().from(axis + 1).product();
      long count = indices.layout().count();
      long size = x.size(axis);
      long firstIndex = indices.layout().offset();
      long source = x.layout().offset();
      long target = result.layout().offset();
      RowBuffer picked = new RowBuffer(indices);
      return () -> {
        for (long done = 0; done < count; done += RowBuffer.CAPACITY) {
          int some = (int) Math.min(RowBuffer.CAPACITY, count - done);
          indices.read(firstIndex + done, 1, picked, some);
          for (int i = 0; i < some; i++) {
            long index = picked.longs[i];
            if (index < 0 || index >= size) {
              index = checked(indices, firstIndex + done + i, x.layout(), axis);
            }
            picked.longs[i] = index * inner;
          }
          for (long slab = 0; slab < outer; slab++) {
            result.copyRuns(
                target + (slab * count + done) * inner,
                x,
                source + slab * size * inner,
                picked.longs,
                some,
                inner);
          }
        }
      };
    }
  }

  /** The slices of {@code x} whose leading coordinates are the rows of {@code indices}. */
  private static final class Slices {
    final long count;
    final long length;
    private final Elements x;
    private final Elements indices;
    private final int batchDims;
    private final int depth;
    private final long perBatch;

    Slices(Elements x, Elements indices, int batchDims) {
      this.x = x;
      this.indices = indices;
      this.batchDims = batchDims;
      Dims rows = indices.layout().shape().dropLast(1);
      this.depth = (int) indices.layout().shape().fromEnd(1);
      this.count = rows.product();
      this.perBatch = rows.from(batchDims).product();
      this.length = x.layout().shape().from(batchDims + depth).product();
    }

    long start(long row) {
      long slice = row / perBatch;
      for (int i = 0; i < depth; i++) {
        int axis = batchDims + i;
        slice =
            slice * x.size(axis)
                + checked(indices, indices.layout().offset() + row * depth + i, x.layout(), axis);
      }
      return x.layout().offset() + slice * length;
    }
  }

  /**
   * A loop that moves slices of its first operand, which span its axes from {@code firstAxis} on.
   */
  private record SliceMover(int firstAxis, Loop loop) implements Loop {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      return loop.bind(result, operands);
    }

    @Override
    public boolean movesRuns(Layout source, Layout result) {
      return source.shape().from(firstAxis).product() > 1;
    }
  }

  /** Marks a loop that picks from its first operand. */
  private record Gather(Loop loop) implements Loop {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      return loop.bind(result, operands);
    }

    @Override
    public boolean movesRuns(Layout source, Layout result) {
      return loop.movesRuns(source, result);
    }

    @Override
    public boolean picksFromFirstOperand() {
      return true;
    }
  }
}

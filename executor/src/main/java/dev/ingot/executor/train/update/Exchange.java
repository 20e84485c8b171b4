package dev.ingot.executor.train.update;

import dev.ingot.executor.feed.BatchSink;
import dev.ingot.runtime.lookup.RowAccess;
import java.util.function.Consumer;

/** How one thread's steps get the parameters and the rows, and hand back their gradients. */
public interface Exchange extends RowAccess {
  /** Brings the thread's {@linkplain ParameterStore#view view} up to date for its next step. */
  void refresh(float[] view);

  /** Takes the gradients of a step. The caller uses the array again. */
  void descend(float[] gradients, int examples);

  /** Runs one epoch of a thread, whose {@code batches} go to {@code steps}. No push outlasts it. */
  void run(Consumer<BatchSink> batches, BatchSink steps);

  /** Waits for each pull and each push where it is due. */
  record Direct(ParameterStore parameterStore) implements Exchange {
    @Override
    public void refresh(float[] view) {
      parameterStore.refresh(view);
    }

    @Override
    public void descend(float[] gradients, int examples) {
      parameterStore.descend(gradients, examples);
    }

    @Override
    public void run(Consumer<BatchSink> batches, BatchSink steps) {
      batches.accept(steps);
    }
  }
}

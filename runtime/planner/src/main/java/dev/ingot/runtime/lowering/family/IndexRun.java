package dev.ingot.runtime.lowering.family;

import dev.ingot.runtime.schedule.StepOperand;
import java.util.ArrayList;
import java.util.List;

/**
 * Neighbouring positions of a result whose sources are evenly spaced, so that a view shows them.
 *
 * @param start the first of the positions
 * @param source that of the first position
 * @param step between two sources, which may be zero or negative
 */
record IndexRun(int start, int count, long source, long step) {
  /** Cuts the sources of all positions into runs that rise or fall by one, or stay. */
  static List<IndexRun> of(long[] sources) {
    List<IndexRun> runs = new ArrayList<>();
    int start = 0;
    while (start < sources.length) {
      long step = start + 1 < sources.length ? Long.signum(sources[start + 1] - sources[start]) : 1;
      int end = start + 1;
      while (end < sources.length && sources[end] - sources[end - 1] == step) {
        end++;
      }
      runs.add(new IndexRun(start, end - start, sources[start], step));
      start = end;
    }
    return runs;
  }

  /** Returns the elements of {@code x} that the run takes along an axis. */
  StepOperand sourceIn(StepOperand x, int axis) {
    return step == 0
        ? x.sliced(axis, source, 1).expanded(x.shape().with(axis, count))
        : x.with(x.layout().sliced(axis, source, count, step));
  }
}

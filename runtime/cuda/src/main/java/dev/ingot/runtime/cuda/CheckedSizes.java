package dev.ingot.runtime.cuda;

import dev.ingot.runtime.gpu.CallTypes;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.shape.Guards;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.Tensor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The ranges of sizes that have passed the generated class's checks. The class checks while it
 * records the whole model for the CPU, which takes longer than a decoding step on the GPU. So each
 * recording's guards are kept, and sizes that meet them are not checked again.
 */
final class CheckedSizes {
  private static final int MAX_RANGES = 16;

  private final Supplier<Program> recorder;

  /** The newest comes first. */
  private final Deque<CheckedRange> ranges = new ArrayDeque<>();

  private record CheckedRange(Guards guards, CallTypes symbolic) {
    static CheckedRange of(Program program) {
      Guards guards =
          program.inputs().stream()
              .flatMap(input -> input.shape().trace().stream())
              .findFirst()
              .map(SizeTrace::guards)
              .orElse(Guards.NONE);
      return new CheckedRange(guards, CallTypes.of(program));
    }

    Optional<CallTypes> typesFor(Tensor[] inputs) {
      return guards.evaluate(inputs).map(symbolic::resolved).filter(types -> types.fit(inputs));
    }
  }

  /** Takes what records the model for the inputs of the stream's current call. */
  CheckedSizes(Supplier<Program> recorder) {
    this.recorder = recorder;
  }

  /**
   * Returns the types of the current call.
   *
   * @throws IngotException if the model does not take these sizes
   */
  CallTypes check(Tensor[] inputs) {
    for (CheckedRange range : ranges) {
      Optional<CallTypes> types = range.typesFor(inputs);
      if (types.isPresent()) {
        return types.get();
      }
    }
    CheckedRange range = CheckedRange.of(recorder.get());
    ranges.addFirst(range);
    if (ranges.size() > MAX_RANGES) {
      ranges.removeLast();
    }
    return range.symbolic().resolved(SizeValues.RECORDED);
  }
}

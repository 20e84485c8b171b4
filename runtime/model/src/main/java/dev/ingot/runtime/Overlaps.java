package dev.ingot.runtime;

import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Refuses an output that shares memory with another tensor of its call. It serves one stream. */
final class Overlaps {
  /** All direct buffers lie in this one space, where their addresses tell them apart. */
  private static final Object NATIVE = new Object();

  private final ModelSignature signature;

  // The bytes of each input, then those of each output.
  private final Object[] spaces;
  private final long[] starts;
  private final long[] ends;

  Overlaps(ModelSignature signature) {
    this.signature = signature;
    int count = signature.inputs().size() + signature.outputs().size();
    spaces = new Object[count];
    starts = new long[count];
    ends = new long[count];
  }

  void check(Tensor[] inputs, Tensor[] outputs) {
    try {
      for (int i = 0; i < inputs.length; i++) {
        locate(i, inputs[i]);
      }
      for (int i = inputs.length; i < spaces.length; i++) {
        locate(i, outputs[i - inputs.length]);
        for (int j = 0; j < i; j++) {
          if (spaces[i] == spaces[j]
              && Math.max(starts[i], starts[j]) < Math.min(ends[i], ends[j])) {
            throw new IngotException(describe(i) + ": shares memory with " + describe(j));
          }
        }
      }
    } finally {
      Arrays.fill(spaces, null);
    }
  }

  private void locate(int index, Tensor tensor) {
    spaces[index] = tensor.memory();
    starts[index] = tensor.byteOffset();
    if (tensor.memory() instanceof ByteBuffer buffer && buffer.isDirect()) {
      spaces[index] = NATIVE;
      starts[index] += JnaLoader.load().addressOf(buffer);
    }
    ends[index] = starts[index] + tensor.byteCount();
  }

  private String describe(int index) {
    int inputs = signature.inputs().size();
    return index < inputs
        ? "input " + signature.inputs().get(index).name()
        : "output " + signature.outputs().get(index - inputs).name();
  }
}

package dev.ingot.samples.speech;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import java.util.Objects;

/** Runs Silero VAD on the frames of one recording in turn, and carries its LSTM's state along. */
final class VoiceDetector {
  /** The samples in a frame, which are 32 ms. */
  static final int FRAME = 512;

  /** The model also reads this many samples from before the frame. */
  private static final int CONTEXT = 64;

  private static final int STATE_WIDTH = 128;
  private static final Tensor RATE = Tensor.of(new long[] {WavFile.SAMPLE_RATE});

  private final Model model;
  private final float[] window = new float[CONTEXT + FRAME];
  private Tensor state = Tensor.of(new float[2 * STATE_WIDTH], 2, 1, STATE_WIDTH);

  VoiceDetector(Model model) {
    this.model = model;
  }

  /** Returns the probability that the next frame holds speech. */
  double probability(float[] frame) {
    System.arraycopy(window, FRAME, window, 0, CONTEXT);
    System.arraycopy(frame, 0, window, CONTEXT, FRAME);
    Map<String, Tensor> results =
        model.run(Map.of("input", Tensor.of(window, 1, window.length), "state", state, "sr", RATE));
    state = Objects.requireNonNull(results.get("stateN"));
    return Objects.requireNonNull(results.get("output")).getDouble(0);
  }
}

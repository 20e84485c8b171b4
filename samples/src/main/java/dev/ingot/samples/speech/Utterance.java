package dev.ingot.samples.speech;

import java.util.ArrayList;
import java.util.List;

/** A stretch of speech, from the frame {@code start} to just before the frame {@code end}. */
record Utterance(int start, int end) {
  /**
   * Speech starts at one probability and lasts down to a lower one, so that it does not flicker.
   */
  private static final double STARTS_AT = 0.5;

  private static final double LASTS_TO = 0.35;

  /** In frames: a shorter pause is a breath, and a shorter sound is a click. */
  private static final int MIN_PAUSE = 8;

  private static final int MIN_LENGTH = 6;

  /** Finds the utterances, given each frame's probability of speech. */
  static List<Utterance> findAll(double... probabilities) {
    List<Utterance> found = new ArrayList<>();
    int frame = 0;
    while (frame < probabilities.length) {
      if (probabilities[frame] >= STARTS_AT) {
        int end = endOfSpeech(probabilities, frame);
        if (end - frame >= MIN_LENGTH) {
          found.add(new Utterance(frame, end));
        }
        frame = end;
      } else {
        frame++;
      }
    }
    return found;
  }

  private static int endOfSpeech(double[] probabilities, int start) {
    int end = start + 1;
    for (int frame = end; frame < probabilities.length && frame - end < MIN_PAUSE; frame++) {
      if (probabilities[frame] >= LASTS_TO) {
        end = frame + 1;
      }
    }
    return end;
  }
}

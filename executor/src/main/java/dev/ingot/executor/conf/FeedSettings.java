package dev.ingot.executor.conf;

import java.util.List;
import java.util.Optional;

/** How a job's data files are laid out: its feed file, or what stands for a missing one. */
public sealed interface FeedSettings {
  /** Returns what a message about the feed as a whole points at. */
  String place();

  /** Lines that give, for each slot, a count and then that many values. */
  record MultiSlot(String place, List<Slot> slots) implements FeedSettings {}

  /**
   * A part of a MultiSlot line.
   *
   * @param holdsKeys whether its type is an integer rather than {@code float}
   * @param shape that of one example, or empty if the graph alone says it
   */
  record Slot(
      Setting<String> name, boolean holdsKeys, boolean dense, boolean used, List<Long> shape) {}

  /** Tables with a header. What is not given is found from each file. */
  record Csv(
      String place,
      List<CsvInput> inputs,
      Optional<Character> delimiter,
      Optional<Character> decimalMark,
      Missing missing)
      implements FeedSettings {}

  /** What a cell without a value is for an input of floats. */
  enum Missing {
    BAD_LINE,
    NAN
  }

  /** The columns of an input: those listed, or else the numbered ones that start with a prefix. */
  record CsvInput(Setting<String> name, List<String> columns, String prefix) {}

  /** Arrays whose first axis counts the examples. */
  record Arrays(String place, List<ArrayInput> inputs) implements FeedSettings {}

  /** An input whose {@code .npy} files end in {@code suffix}. */
  record ArrayInput(Setting<String> name, String suffix) {}
}

package dev.ingot.benchmarks.jobs;

import dev.ingot.tensor.Tensor;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/** Reads click logs as most programs would: with {@code String.split} and the JDK's parsers. */
final class SplitReader {
  private static final int MOST_KEYS = 12;

  private final float[] labels = new float[ClickLogs.BATCH];
  private final float[] dense = new float[ClickLogs.BATCH * ClickLogs.DENSE];
  private final long[] keys = new long[ClickLogs.BATCH * MOST_KEYS];
  private final int[] offsets = new int[ClickLogs.BATCH + 1];

  /** Hands over each batch of a file, in arrays that are used again. */
  void read(Path file, Consumer<Map<String, Tensor>> batches) throws IOException {
    try (BufferedReader in = Files.newBufferedReader(file)) {
      int rows = 0;
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        parse(line, rows++);
        if (rows == ClickLogs.BATCH) {
          batches.accept(tensors(rows));
          rows = 0;
        }
      }
      if (rows > 0) {
        batches.accept(tensors(rows));
      }
    }
  }

  /** Unlike the feed, this trusts the counts of the dense slots, and skips the unused value. */
  @SuppressWarnings("StringSplitter") // It is what is measured.
  private void parse(String line, int row) {
    String[] words = line.split(" ");
    labels[row] = Float.parseFloat(words[1]);
    int at = 3;
    for (int i = 0; i < ClickLogs.DENSE; i++) {
      dense[row * ClickLogs.DENSE + i] = Float.parseFloat(words[at++]);
    }
    at += 2;
    offsets[row + 1] = offsets[row] + Integer.parseInt(words[at++]);
    for (int i = offsets[row]; i < offsets[row + 1]; i++) {
      keys[i] = Long.parseUnsignedLong(words[at++]);
    }
  }

  private Map<String, Tensor> tensors(int rows) {
    return Map.of(
        "label", Tensor.of(labels, labels.length).range(0, rows).reshape(rows, 1),
        "dense",
            Tensor.of(dense, dense.length)
                .range(0, rows * ClickLogs.DENSE)
                .reshape(rows, ClickLogs.DENSE),
        "ids", Tensor.ragged(keys, offsets, rows));
  }
}

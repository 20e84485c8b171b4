package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads data files for a graph that has only inputs. */
final class Reading {
  private Reading() {}

  /** Makes the feed of a folder's job for inputs such as {@code x: f32[n, 2]}. */
  static Feed feed(Folder folder, String inputs) {
    String last = inputs.replaceAll("(.*, )?(\\w+):.*", "$2");
    Path model = folder.write("model.ir", "graph g(%s) -> (%s) {}".formatted(inputs, last));
    return Feed.of(folder.file().feed(), GraphParser.parse(model), folder::notice);
  }

  /**
   * Spells each example of a file as {@code x=1.0,2.0}, and each bad line as its number and cause.
   */
  static List<String> lines(Feed feed, Path file, OnBadLine onBadLine) {
    List<String> lines = new ArrayList<>();
    try (Batches batches = Batches.open(feed, file, 3, onBadLine)) {
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        int first = lines.size();
        for (int i = 0; i < batch.size(); i++) {
          lines.add(print(batch.only(i).tensors()));
        }
        for (BadLine bad : batch.setAside()) {
          lines.add(first++ + bad.position(), bad.line() + ": " + bad.cause());
        }
      }
      assertThat(batches.digest()).isEqualTo(DataFile.digest(feed.files(file)));
    }
    return lines;
  }

  private static String print(Map<String, Tensor> example) {
    StringJoiner text = new StringJoiner(" ");
    new TreeMap<>(example)
        .forEach(
            (name, tensor) ->
                text.add(
                    IntStream.range(0, tensor.elementCount())
                        .mapToObj(i -> print(tensor, i))
                        .collect(Collectors.joining(",", name + "=", ""))));
    return text.toString();
  }

  private static String print(Tensor tensor, int index) {
    return switch (tensor.elementType()) {
      case F32 -> Float.toString((float) tensor.getDouble(index));
      case U64 -> Long.toUnsignedString(tensor.getLong(index));
      default -> Long.toString(tensor.getLong(index));
    };
  }
}

package dev.ingot.executor.score;

import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.executor.work.Spreadsheets;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the results of one part: a line for each line of data, and the bad lines apart. */
final class ResultWriter implements Closeable {
  private final PartFile part;
  private final Recipe recipe;
  private final boolean csv;
  private final ResultFile results;
  private final CellWriter cells;
  private @Nullable ResultFile setAside;

  /** The cells of each output in a CSV file. The first example settles those that are open. */
  private final int[] widths;

  /** The kept cells of the bad lines that came while the header had to wait for that example. */
  private final List<List<String>> early = new ArrayList<>();

  private boolean awaitsHeader;

  ResultWriter(PartFile part, Recipe recipe) throws IOException {
    this.part = part;
    this.recipe = recipe;
    this.csv = recipe.format() == ScoreSettings.ResultFormat.CSV;
    this.awaitsHeader = csv;
    this.widths = recipe.outputs().stream().mapToInt(Recipe.Written::width).toArray();
    this.results = new ResultFile(part, part.output());
    this.cells = new CellWriter(results.out(), recipe.format());
  }

  /** Writes the kept cells and one example of each value, whose first axis counts the examples. */
  void write(List<String> kept, Tensor[] values, int example) throws IOException {
    if (csv) {
      settleWidths(values);
      writeHeaderOnce();
    }
    for (int i = 0; i < kept.size(); i++) {
      cells.text(kept.get(i));
    }
    for (Tensor value : values) {
      int start = value.isRagged() ? value.rowStart(example) : example * widthOf(value);
      int end = value.isRagged() ? value.rowStart(example + 1) : start + widthOf(value);
      if (csv && value.isRagged()) {
        cells.text(
            IntStream.range(start, end)
                .mapToObj(i -> Long.toUnsignedString(value.getLong(i)))
                .collect(Collectors.joining(" ")));
      } else {
        for (int i = start; i < end; i++) {
          cells.element(value, i);
        }
      }
    }
    cells.endLine();
  }

  /**
   * Keeps a bad line apart. Its values in the results stay empty, so the others keep their places.
   */
  void write(BadLine bad) throws IOException {
    if (awaitsHeader && IntStream.of(widths).anyMatch(width -> width == Recipe.Written.OPEN)) {
      early.add(bad.kept());
    } else {
      writeHeaderOnce();
      writeWithoutValues(bad.kept());
    }
    if (setAside == null) {
      setAside = new ResultFile(part, part.setAside());
    }
    String line =
        String.join(
                "\t",
                Long.toString(bad.line()),
                Spreadsheets.betweenTabs(bad.cause()),
                Spreadsheets.betweenTabs(bad.text()))
            + "\n";
    setAside.out().write(line.getBytes(StandardCharsets.UTF_8));
  }

  /** Ends the files, and returns their digests. */
  String finish() throws IOException {
    Arrays.setAll(widths, i -> widths[i] == Recipe.Written.OPEN ? 1 : widths[i]);
    writeHeaderOnce();
    cells.flush();
    return results.finish() + (setAside == null ? "" : " " + setAside.finish());
  }

  /** Gives the finished files their names, the results last. */
  void commit() throws IOException {
    if (setAside != null) {
      setAside.commit();
    }
    results.commit();
  }

  @Override
  public void close() throws IOException {
    try (results) {
      if (setAside != null) {
        setAside.close();
      }
    }
  }

  private void settleWidths(Tensor[] values) {
    for (int i = 0; i < widths.length; i++) {
      int width = widthOf(values[i]);
      if (widths[i] != Recipe.Written.OPEN && widths[i] != width) {
        throw new IngotException(
            "%s: an example of %s has %d elements, but the header has %d; the format TSV allows that"
                .formatted(part.input(), recipe.outputs().get(i).name(), width, widths[i]));
      }
      widths[i] = width;
    }
  }

  private void writeHeaderOnce() throws IOException {
    if (!awaitsHeader) {
      return;
    }
    awaitsHeader = false;
    Set<String> names = new LinkedHashSet<>(recipe.kept());
    for (int i = 0; i < widths.length; i++) {
      for (int element = 0; element < widths[i]; element++) {
        // A kept column often has the true values of an output, and its name.
        String name = recipe.outputs().get(i).column(element, widths[i]);
        while (!names.add(name)) {
          name = "output_" + name;
        }
      }
    }
    for (String name : names) {
      cells.text(name);
    }
    cells.endLine();
    for (List<String> kept : early) {
      writeWithoutValues(kept);
    }
    early.clear();
  }

  private void writeWithoutValues(List<String> kept) throws IOException {
    int count = csv ? recipe.kept().size() + IntStream.of(widths).sum() : kept.size();
    for (int i = 0; i < count; i++) {
      cells.text(i < kept.size() ? kept.get(i) : "");
    }
    cells.endLine();
  }

  private static int widthOf(Tensor value) {
    return value.isRagged() ? 1 : value.elementCount() / (int) value.size(0);
  }
}

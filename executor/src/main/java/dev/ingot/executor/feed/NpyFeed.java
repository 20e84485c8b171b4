package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.conf.FeedSettings.ArrayInput;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Arrays whose first axis counts the examples, with a file for each input. */
final class NpyFeed extends Feed {
  private static final long serialVersionUID = 1L;

  private final Field[] fields;

  /** How the files of the list end, and those of each field. All are empty for a lone input. */
  private final String listedSuffix;

  private final String[] suffixes;

  NpyFeed(FeedSettings.Arrays settings, FeedBinding binding) {
    if (!binding.kept().isEmpty()) {
      throw binding
          .kept()
          .get(0)
          .error("arrays have no columns to keep; outputs can name an input");
    }
    this.fields = binding.fields().toArray(Field[]::new);
    this.listedSuffix = settings.inputs().isEmpty() ? "" : settings.inputs().get(0).suffix();
    this.suffixes = new String[fields.length];
    Arrays.fill(suffixes, "");
    for (ArrayInput input : settings.inputs()) {
      int index = binding.indexOf(input.name());
      if (index >= 0) {
        suffixes[index] = input.suffix();
      }
    }
    int missing = List.of(suffixes).indexOf("");
    if (missing >= 0 && (fields.length > 1 || !settings.inputs().isEmpty())) {
      throw new IngotException(
          "%s: the feed file must say where the input %s lies, as in npy_desc { inputs { name: \"%s\" suffix: \"-%3$s.npy\" } }"
              .formatted(settings.place(), fields[missing], fields[missing].name()));
    }
  }

  @Override
  public List<Path> files(Path listed) {
    String name = String.valueOf(listed.getFileName());
    if (!name.endsWith(listedSuffix)) {
      throw new IngotException(
          listed + ": a listed file must end in the first input's suffix, " + listedSuffix);
    }
    String stem = name.substring(0, name.length() - listedSuffix.length());
    return Arrays.stream(suffixes).map(suffix -> listed.resolveSibling(stem + suffix)).toList();
  }

  @Override
  ExampleReader open(List<DataFile> files) {
    List<ArrayRows> arrays = new ArrayList<>();
    for (int i = 0; i < fields.length; i++) {
      ArrayRows array = new ArrayRows(files.get(i), fields[i]);
      if (i > 0 && array.count() != arrays.get(0).count()) {
        throw new IngotException(
            "%s: has %d examples, but %s has %d"
                .formatted(
                    files.get(i).path(),
                    array.count(),
                    files.get(0).path(),
                    arrays.get(0).count()));
      }
      arrays.add(array);
    }
    return new NpyExamples(arrays);
  }

  @Override
  public String toString() {
    return "Npy " + Arrays.toString(fields) + " " + listedSuffix + " " + Arrays.toString(suffixes);
  }

  /** The rows of several arrays, side by side. */
  private static final class NpyExamples implements ExampleReader {
    private final List<ArrayRows> arrays;
    private long row;

    NpyExamples(List<ArrayRows> arrays) {
      this.arrays = arrays;
    }

    @Override
    public List<Field> fields() {
      return arrays.stream().map(ArrayRows::field).toList();
    }

    @Override
    public boolean read(Batch batch) {
      if (row == arrays.get(0).count()) {
        arrays.forEach(ArrayRows::checkEnd);
        return false;
      }
      row++;
      arrays.forEach(ArrayRows::advance);
      try {
        for (int i = 0; i < arrays.size(); i++) {
          arrays.get(i).addTo(batch.column(i));
        }
        batch.accept(row, List.of());
      } catch (BadValueException bad) {
        batch.reject(row, bad.getMessage(), "");
      }
      return true;
    }
  }
}

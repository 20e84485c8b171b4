package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.conf.FeedSettings.CsvInput;
import dev.ingot.executor.conf.FeedSettings.Missing;
import dev.ingot.executor.conf.Setting;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tables with a header, as programs and spreadsheets save them. */
final class CsvFeed extends Feed {
  private static final long serialVersionUID = 1L;

  /**
   * Where an input's values stand.
   *
   * @param columns their names, or none for the column named {@code prefix} or its numbered ones
   */
  record FieldColumns(Field field, List<String> columns, String prefix) implements Serializable {}

  /** What the feed file and the job say of the cells. */
  record Conventions(@Nullable Character decimalMark, Missing missing, @Nullable LabelInput label)
      implements Serializable {}

  /** A file without even a header, as programs write for an empty part of their data. */
  private record NoRows(List<Field> fields) implements ExampleReader {
    @Override
    public boolean read(Batch batch) {
      return false;
    }
  }

  private final FieldColumns[] sources;
  private final String[] kept;
  private final @Nullable Character delimiter;
  private final Conventions conventions;

  CsvFeed(FeedSettings.Csv settings, FeedBinding binding) {
    this.delimiter = settings.delimiter().orElse(null);
    this.conventions =
        new Conventions(
            settings.decimalMark().orElse(null), settings.missing(), binding.label().orElse(null));
    this.kept = binding.kept().stream().map(Setting::value).toArray(String[]::new);
    this.sources =
        binding.fields().stream()
            .map(field -> new FieldColumns(field, List.of(), field.name()))
            .toArray(FieldColumns[]::new);
    for (CsvInput input : settings.inputs()) {
      int index = binding.indexOf(input.name());
      if (index >= 0) {
        sources[index] = source(input, sources[index].field());
      }
    }
  }

  @Override
  ExampleReader open(List<DataFile> files) throws IOException {
    DataFile file = files.get(0);
    Optional<CsvHeader> header =
        CsvHeader.find(
            file.path(), List.of(sources), List.of(kept), Optional.ofNullable(delimiter));
    return header.isPresent()
        ? new CsvParser(file, header.get(), conventions)
        : new NoRows(Stream.of(sources).map(FieldColumns::field).toList());
  }

  @Override
  public String toString() {
    return "Csv %s %s %s %s"
        .formatted(Arrays.toString(sources), Arrays.toString(kept), delimiter, conventions);
  }

  private static FieldColumns source(CsvInput input, Field field) {
    long count = input.columns().size();
    if (count > 0 && field.fit(List.of(count)).isEmpty()) {
      throw input.name().error("%d columns do not fit the input %s".formatted(count, field));
    }
    return new FieldColumns(field, input.columns(), input.prefix());
  }
}

package dev.ingot.executor.conf;

import dev.ingot.executor.conf.FeedSettings.ArrayInput;
import dev.ingot.executor.conf.FeedSettings.CsvInput;
import dev.ingot.executor.conf.FeedSettings.Slot;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads a feed file, as the class that the job or the file itself names. */
final class FeedFile {
  private static final String MULTI_SLOT = "MultiSlotDataFeed";
  private static final String CSV = "CsvDataFeed";
  private static final String NPY = "NpyDataFeed";

  /** Paddle has further feeds for the same lines, which differ only in where it holds them. */
  private static final Set<String> MULTI_SLOT_VARIANTS =
      Set.of("MultiSlotInMemoryDataFeed", "SlotRecordInMemoryDataFeed");

  private FeedFile() {}

  static FeedSettings read(ConfigBlock feed, ConfigBlock base, List<String> notices) {
    Setting<String> kind = kind(feed, base);
    refusePrograms(feed);
    FeedSettings settings =
        switch (format(kind)) {
          case MULTI_SLOT -> multiSlot(feed.block("multi_slot_desc"), notices);
          case CSV -> csv(feed.block("csv_desc"));
          case NPY -> arrays(feed.block("npy_desc"));
          default ->
              throw kind.error(
                  "there is no feed %s; there are: %s, %s, %s"
                      .formatted(kind.value(), MULTI_SLOT, CSV, NPY));
        };
    notices.addAll(feed.unused("with " + kind.value()));
    return settings;
  }

  private static String format(Setting<String> kind) {
    return MULTI_SLOT_VARIANTS.contains(kind.value()) ? MULTI_SLOT : kind.value();
  }

  /** Paddle passes each file through a command and maybe a parser, so data may need those. */
  private static void refusePrograms(ConfigBlock feed) {
    Setting<String> command = feed.get("pipe_command", String.class);
    if (!Set.of("", "cat").contains(command.value().strip())) {
      throw command.error(
          "pipe_command may only be \"cat\", as Ingot runs no command; list the files that it would write, which may be gzipped");
    }
    Setting<String> parser = feed.get("so_parser_name", String.class);
    if (!parser.value().isEmpty()) {
      throw parser.error("so_parser_name must be empty, as Ingot loads no parser");
    }
  }

  private static Setting<String> kind(ConfigBlock feed, ConfigBlock base) {
    if (!feed.has("name")) {
      return base.text(
          "datafeed_class", "which is one of " + String.join(", ", MULTI_SLOT, CSV, NPY));
    }
    Setting<String> own = feed.text("name");
    Setting<String> wanted = base.optionalText("datafeed_class").orElse(own);
    if (!format(wanted).equals(format(own))) {
      throw wanted.error(
          "datafeed_class is %s, but %s says %s"
              .formatted(wanted.value(), own.place(), own.value()));
    }
    return own;
  }

  private static FeedSettings multiSlot(ConfigBlock desc, List<String> notices) {
    List<Slot> slots = desc.namedBlocks("slots").stream().map(s -> slot(s, notices)).toList();
    if (slots.isEmpty()) {
      throw new IngotException(
          "%s: %s needs a data_feed_file with multi_slot_desc { slots { ... } }"
              .formatted(desc.place(), MULTI_SLOT));
    }
    return new FeedSettings.MultiSlot(desc.place(), slots);
  }

  private static Slot slot(ConfigBlock slot, List<String> notices) {
    Setting<String> type = slot.text("type");
    if (!Set.of("uint64", "uint32", "float").contains(type.value())) {
      throw type.error("a slot's type is \"uint64\" or \"float\", but not \"" + type.value() + '"');
    }
    boolean dense = slot.get("is_dense", Boolean.class).value();
    Slot read =
        new Slot(
            slot.text("name"),
            !type.value().equals("float"),
            dense,
            slot.get("is_used", Boolean.class).value(),
            dense ? shape(slot.all("shape", Long.class)) : List.of());
    notices.addAll(slot.unused("without is_dense"));
    return read;
  }

  /** Paddle writes the batch as a leading -1. */
  private static List<Long> shape(List<Setting<Long>> sizes) {
    int first = !sizes.isEmpty() && sizes.get(0).value() == -1 ? 1 : 0;
    double elements = 1;
    for (Setting<Long> size : sizes.subList(first, sizes.size())) {
      elements *= (double) size.value();
      if (size.value() < 1) {
        throw size.error("a size is at least 1, but this is " + size.value());
      }
      if (elements > Tensor.MAX_ELEMENTS) {
        throw size.error("an example has at most " + Tensor.MAX_ELEMENTS + " elements");
      }
    }
    return sizes.stream().skip(first).map(Setting::value).toList();
  }

  private static FeedSettings csv(ConfigBlock desc) {
    return new FeedSettings.Csv(
        desc.place(),
        desc.namedBlocks("inputs").stream().map(FeedFile::csvInput).toList(),
        character(desc, "delimiter", "[^\"\r\n]", "one character, and no quote or line end"),
        character(desc, "decimal_mark", "[.,]", "\".\" or \",\""),
        desc.get("missing", FeedSettings.Missing.class).value());
  }

  private static CsvInput csvInput(ConfigBlock input) {
    Setting<String> name = input.text("name");
    if (input.has("columns") && input.has("prefix")) {
      throw input.text("prefix").error("an input has columns or a prefix, but not both");
    }
    return new CsvInput(
        name,
        input.all("columns", String.class).stream().map(Setting::value).toList(),
        input.optionalText("prefix").orElse(name).value());
  }

  private static Optional<Character> character(
      ConfigBlock desc, String field, String pattern, String expected) {
    return desc.optionalText(field)
        .map(
            text -> {
              if (text.value().length() > 1 || !text.value().matches(pattern)) {
                throw text.error(field + " is " + expected);
              }
              return text.value().charAt(0);
            });
  }

  private static FeedSettings arrays(ConfigBlock desc) {
    return new FeedSettings.Arrays(
        desc.place(),
        desc.namedBlocks("inputs").stream()
            .map(input -> new ArrayInput(input.text("name"), input.text("suffix").value()))
            .toList());
  }
}

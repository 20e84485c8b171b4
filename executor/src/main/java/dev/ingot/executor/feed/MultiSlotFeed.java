package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.conf.Setting;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lines that give, for each slot, a count and then that many values. */
final class MultiSlotFeed extends Feed {
  private static final long serialVersionUID = 1L;

  /**
   * A slot, as the parser needs it.
   *
   * @param count how many values it must have, or 0 for any number
   * @param column the index of the field that it fills, or -1
   * @param kept its index among the kept slots, or -1
   */
  record BoundSlot(String name, boolean holdsKeys, int count, int column, int kept)
      implements Serializable {}

  private final BoundSlot[] slots;
  private final Field[] fields;

  MultiSlotFeed(FeedSettings.MultiSlot settings, FeedBinding binding) {
    this.fields = binding.fields().toArray(Field[]::new);
    this.slots =
        settings.slots().stream().map(slot -> wire(slot, binding)).toArray(BoundSlot[]::new);
    for (Setting<String> kept : binding.kept()) {
      if (Stream.of(slots).noneMatch(slot -> slot.name().equals(kept.value()))) {
        throw kept.error(
            "there is no slot %s to keep; there are: %s"
                .formatted(
                    kept.value(),
                    Stream.of(slots).map(BoundSlot::name).collect(Collectors.joining(", "))));
      }
    }
    for (Field field : fields) {
      FeedSettings.Slot slot =
          settings.slots().stream()
              .filter(candidate -> candidate.name().value().equals(field.name()))
              .findFirst()
              .orElseThrow(
                  () ->
                      new IngotException(settings.place() + ": no slot feeds the input " + field));
      if (!slot.used()) {
        throw slot.name().error("the input " + field + " is needed, so set is_used: true");
      }
    }
  }

  @Override
  ExampleReader open(List<DataFile> files) throws IOException {
    return new MultiSlotParser(new Lines(files.get(0)), slots, List.of(fields));
  }

  @Override
  public String toString() {
    return "MultiSlot " + Arrays.toString(slots) + " " + Arrays.toString(fields);
  }

  private BoundSlot wire(FeedSettings.Slot slot, FeedBinding binding) {
    String name = slot.name().value();
    int column = slot.used() ? binding.indexOf(slot.name()) : -1;
    int declared = (int) slot.shape().stream().mapToLong(size -> size).reduce(1, (a, b) -> a * b);
    if (column >= 0) {
      fields[column] = fit(slot, fields[column]);
      declared = fields[column].ragged() ? 0 : fields[column].width();
    }
    int kept = binding.kept().stream().map(Setting::value).toList().indexOf(name);
    return new BoundSlot(
        name, slot.holdsKeys(), column < 0 && slot.shape().isEmpty() ? 0 : declared, column, kept);
  }

  private static Field fit(FeedSettings.Slot slot, Field field) {
    if (field.type() == ElementType.STRING || field.type() == ElementType.F64) {
      throw slot.name().error("no slot can feed the input " + field + ", but CSV or .npy data can");
    }
    if (slot.holdsKeys() == field.type().isFloat()) {
      throw slot.name()
          .error(
              "the input %s needs a slot of type \"%s\""
                  .formatted(field, slot.holdsKeys() ? "float" : "uint64"));
    }
    if (slot.dense() && field.ragged()) {
      throw slot.name().error("the input " + field + " is ragged, but its slot has is_dense");
    }
    if (slot.shape().isEmpty()) {
      if (field.isOpen()) {
        throw slot.name().error("the input " + field + " needs a slot with is_dense and a shape");
      }
      return field;
    }
    return field
        .fit(slot.shape())
        .orElseThrow(
            () ->
                slot.name()
                    .error(
                        "the shape %s does not fit the input %s".formatted(slot.shape(), field)));
  }
}

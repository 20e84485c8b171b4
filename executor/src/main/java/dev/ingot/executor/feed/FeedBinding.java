package dev.ingot.executor.feed;

import dev.ingot.executor.conf.Setting;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The graph's inputs, the label and the kept columns that a feed is bound to.
 *
 * @param fields the inputs that it must fill
 * @param declared the names of all the graph's inputs
 * @param kept the columns or slots that results keep
 */
record FeedBinding(
    List<Field> fields,
    List<String> declared,
    Optional<LabelInput> label,
    List<Setting<String>> kept,
    Consumer<String> notices) {
  /** Returns the index of the field of this name, or -1. A name of no input gets a notice. */
  int indexOf(Setting<String> name) {
    if (!declared.contains(name.value())) {
      notices.accept(
          "%s: %s has no effect, as the graph has no such input; it has: %s"
              .formatted(name.place(), name.value(), String.join(", ", declared)));
    }
    return fields.stream().map(Field::name).toList().indexOf(name.value());
  }
}

package dev.ingot.executor.conf;

import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import com.google.protobuf.TextFormat.Parser.SingularOverwritePolicy;
import com.google.protobuf.TextFormatParseInfoTree;
import com.google.protobuf.TextFormatParseLocation;
import dev.ingot.ir.text.SourceText;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoublePredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A message in a text file, with the place of each field. It remembers which fields were asked for,
 * so that one that is set and has no effect cannot go unnoticed.
 */
final class ConfigBlock {
  private static final Pattern STRING_OR_NO_BREAK_SPACE =
      Pattern.compile("(\"[^\"\n]*+\"|'[^'\n]*+')|\u00A0");
  private static final Pattern COMMENT_OR_OTHER =
      Pattern.compile("(?d)(#.*)|\"(?:[^\"\\\\\n]|\\\\.)*+\"?|'(?:[^'\\\\\n]|\\\\.)*+'?|[^#\"']++");

  private final Path file;
  private final String name;
  private final String place;
  private final Message message;
  private final TextFormatParseInfoTree places;
  private final Set<FieldDescriptor> asked = new HashSet<>();
  private final List<ConfigBlock> children = new ArrayList<>();

  private ConfigBlock(
      Path file, String name, String place, Message message, TextFormatParseInfoTree places) {
    this.file = file;
    this.name = name;
    this.place = place;
    this.message = message;
    this.places = places;
  }

  /** Reads a file that holds the schema's message {@code type}. */
  static ConfigBlock read(Path file, String type) {
    SourceText source = SourceText.read(file);
    refuseBadBytesOutsideComments(source);
    TextFormatParseInfoTree.Builder places = TextFormatParseInfoTree.builder();
    DynamicMessage.Builder message = DynamicMessage.newBuilder(Schema.message(type));
    try {
      TextFormat.Parser.newBuilder()
          .setSingularOverwritePolicy(SingularOverwritePolicy.FORBID_SINGULAR_OVERWRITES)
          .setParseInfoTreeBuilder(places)
          .build()
          .merge(withPlainSpaces(source.text()), message);
    } catch (TextFormat.ParseException e) {
      throw source.error(Math.max(e.getLine(), 1), Math.max(e.getColumn(), 1), Schema.cause(e));
    }
    return new ConfigBlock(file, "the file", file.toString(), message.build(), places.build());
  }

  private static void refuseBadBytesOutsideComments(SourceText source) {
    if (TextFile.hasBadByte(source.text())) {
      COMMENT_OR_OTHER
          .matcher(source.text())
          .results()
          .filter(part -> part.group(1) == null)
          .forEach(part -> source.refuseBadBytes(part.start(), part.end()));
    }
  }

  /** Text that is copied from a web page has no-break spaces. In a string they stay. */
  private static String withPlainSpaces(String text) {
    return STRING_OR_NO_BREAK_SPACE
        .matcher(text)
        .replaceAll(found -> found.group(1) == null ? " " : "$1");
  }

  /** Returns what an empty file of this type would give, with messages that point at this block. */
  ConfigBlock empty(String type) {
    return new ConfigBlock(
        file,
        name,
        place,
        DynamicMessage.getDefaultInstance(Schema.message(type)),
        TextFormatParseInfoTree.builder().build());
  }

  String place() {
    return place;
  }

  /** Tells whether a field is set, which does not count as using it. */
  boolean has(String field) {
    return count(descriptor(field)) > 0;
  }

  /** Returns a field's value, or its default. */
  <T> Setting<T> get(String field, Class<T> type) {
    FieldDescriptor descriptor = ask(field);
    return new Setting<>(convert(message.getField(descriptor), type), placeOf(descriptor, 0));
  }

  <T> Optional<Setting<T>> optional(String field, Class<T> type) {
    return has(field) ? Optional.of(get(field, type)) : Optional.empty();
  }

  <T> List<Setting<T>> all(String field, Class<T> type) {
    FieldDescriptor descriptor = ask(field);
    return IntStream.range(0, count(descriptor))
        .mapToObj(
            i ->
                new Setting<>(
                    convert(message.getRepeatedField(descriptor, i), type), placeOf(descriptor, i)))
        .toList();
  }

  /** Returns repeated strings, of which none is blank and no two are equal. */
  List<Setting<String>> distinct(String field) {
    List<Setting<String>> texts = all(field, String.class);
    Set<String> seen = new HashSet<>();
    for (Setting<String> text : texts) {
      if (text.value().isBlank()) {
        throw text.error(field + " is empty");
      }
      if (!seen.add(text.value())) {
        throw text.error("%s has %s twice".formatted(field, text.value()));
      }
    }
    return texts;
  }

  /** Returns a string that must be given, and not be empty. */
  Setting<String> text(String field) {
    Setting<String> text = get(field, String.class);
    if (text.value().isEmpty()) {
      throw text.error(has(field) ? field + " is empty" : name + " needs " + field);
    }
    return text;
  }

  /** As the other {@code text}, with an explanation of a field whose name does not say enough. */
  Setting<String> text(String field, String meaning) {
    if (!has(field)) {
      throw new IngotException("%s: %s needs %s, %s".formatted(place, name, field, meaning));
    }
    return text(field);
  }

  /** Names at once all of these fields that are missing, if there are several. */
  void require(String... fields) {
    List<String> missing = Stream.of(fields).filter(field -> !has(field)).toList();
    if (missing.size() > 1) {
      throw new IngotException(
          "%s: %s needs %s".formatted(place, name, String.join(" and ", missing)));
    }
  }

  Optional<Setting<String>> optionalText(String field) {
    return has(field) ? Optional.of(text(field)) : Optional.empty();
  }

  /** Returns a path that must be given. A relative one starts at this block's file. */
  Setting<Path> path(String field) {
    Setting<String> text = text(field);
    return new Setting<>(FileList.beside(file, text), text.place());
  }

  Optional<Setting<Path>> optionalPath(String field) {
    return has(field) ? Optional.of(path(field)) : Optional.empty();
  }

  /** Returns a path at which a file must be. */
  Path existingFile(String field) {
    return FileList.existing(path(field));
  }

  /** Returns an {@code int32} from 1 to {@code most}. */
  int positive(String field, int most) {
    Setting<Integer> number = get(field, Integer.class);
    if (number.value() < 1 || number.value() > most) {
      throw number.error(
          "%s must be from 1 to %d, but is %d".formatted(field, most, number.value()));
    }
    return number.value();
  }

  /** Returns a finite {@code double} that is {@code valid}, as {@code range} describes. */
  double number(String field, DoublePredicate valid, String range) {
    Setting<Double> number = get(field, Double.class);
    if (!Double.isFinite(number.value()) || !valid.test(number.value())) {
      throw number.error("%s must be %s, but is %s".formatted(field, range, number.value()));
    }
    return number.value();
  }

  /** Returns a nested block, which is empty if it is not there. Ask once for each. */
  ConfigBlock block(String field) {
    FieldDescriptor descriptor = ask(field);
    return child(descriptor, 0, message.getField(descriptor));
  }

  List<ConfigBlock> blocks(String field) {
    FieldDescriptor descriptor = ask(field);
    return IntStream.range(0, count(descriptor))
        .mapToObj(i -> child(descriptor, i, message.getRepeatedField(descriptor, i)))
        .toList();
  }

  /** Returns repeated blocks, no two of which have one {@code name}. */
  List<ConfigBlock> namedBlocks(String field) {
    List<ConfigBlock> blocks = blocks(field);
    Set<String> names = new HashSet<>();
    for (ConfigBlock block : blocks) {
      Setting<String> label = block.text("name");
      if (!names.add(label.value())) {
        throw label.error("%s has the name %s twice".formatted(field, label.value()));
      }
    }
    return blocks;
  }

  /** Returns a notice for each field here and below that is set, and that nobody has asked for. */
  List<String> unused(String where) {
    List<String> notices = new ArrayList<>();
    for (FieldDescriptor field : message.getAllFields().keySet()) {
      if (asked.add(field)) {
        notices.add(noEffect(field, where));
      }
    }
    children.forEach(child -> notices.addAll(child.unused(where)));
    return notices;
  }

  /** Returns a notice for each of these fields that is set, and that nobody has asked for. */
  List<String> unused(String where, String... fields) {
    return Stream.of(fields)
        .map(this::descriptor)
        .filter(field -> count(field) > 0 && asked.add(field))
        .map(field -> noEffect(field, where))
        .toList();
  }

  /**
   * Prints the fields that are set here and below, except {@code without}, by their names in the
   * schema. The layout of the file, the order of its fields and its comments do not show.
   */
  String canonical(Set<String> without) {
    return canonical(message, without);
  }

  private static String canonical(Object value, Set<String> without) {
    if (value instanceof Message block) {
      return block.getAllFields().entrySet().stream()
          .filter(field -> !without.contains(field.getKey().getName()))
          .map(field -> field.getKey().getName() + ":" + canonical(field.getValue(), without))
          .sorted()
          .collect(Collectors.joining(" ", "{", "}"));
    }
    if (value instanceof List<?> repeated) {
      return repeated.stream()
          .map(each -> canonical(each, without))
          .collect(Collectors.joining(" ", "[", "]"));
    }
    if (value instanceof Double number) {
      // The JDK's decimal digits differ between its versions.
      return Double.toHexString(number);
    }
    String text =
        value instanceof EnumValueDescriptor constant ? constant.getName() : value.toString();
    return text.length() + "'" + text;
  }

  private String noEffect(FieldDescriptor field, String where) {
    return "%s: %s has no effect %s".formatted(placeOf(field, 0), field.getName(), where);
  }

  private ConfigBlock child(FieldDescriptor field, int index, Object value) {
    List<TextFormatParseInfoTree> trees = places.getNestedTrees(field);
    ConfigBlock child =
        new ConfigBlock(
            file,
            field.getName(),
            placeOf(field, index),
            (Message) value,
            index < trees.size() ? trees.get(index) : TextFormatParseInfoTree.builder().build());
    children.add(child);
    return child;
  }

  private static <T> T convert(Object value, Class<T> type) {
    if (value instanceof EnumValueDescriptor constant) {
      return Arrays.stream(Objects.requireNonNull(type.getEnumConstants()))
          .filter(candidate -> candidate.toString().equals(constant.getName()))
          .findFirst()
          .orElseThrow();
    }
    return type.cast(value);
  }

  /** The values of a list in brackets share one place, and a field that is not set has none. */
  private String placeOf(FieldDescriptor field, int index) {
    List<TextFormatParseLocation> all = places.getLocations(field);
    if (all.isEmpty()) {
      return place;
    }
    TextFormatParseLocation at = all.get(Math.min(index, all.size() - 1));
    return file + ":" + (at.getLine() + 1) + ":" + (at.getColumn() + 1);
  }

  private int count(FieldDescriptor field) {
    if (field.isRepeated()) {
      return message.getRepeatedFieldCount(field);
    }
    return message.hasField(field) ? 1 : 0;
  }

  private FieldDescriptor ask(String field) {
    FieldDescriptor descriptor = descriptor(field);
    asked.add(descriptor);
    return descriptor;
  }

  private FieldDescriptor descriptor(String field) {
    return Objects.requireNonNull(message.getDescriptorForType().findFieldByName(field), field);
  }
}

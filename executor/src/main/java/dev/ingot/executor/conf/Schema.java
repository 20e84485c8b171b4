package dev.ingot.executor.conf;

import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.TextFormat;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The messages of {@code job.proto}, and the error messages for what protobuf's parser finds wrong.
 */
final class Schema {
  private static final FileDescriptor FILE = load();

  /** The parser lists unknown fields as {@code 3:5:<tab>ingot.BaseParam.threads}. */
  private static final Pattern UNKNOWN = Pattern.compile("\tingot\\.(\\w+)\\.(\\S+)");

  private Schema() {}

  static Descriptor message(String name) {
    return Objects.requireNonNull(FILE.findMessageTypeByName(name));
  }

  static String cause(TextFormat.ParseException failure) {
    String text = String.valueOf(failure.getMessage());
    Matcher unknown = UNKNOWN.matcher(text);
    if (unknown.find()) {
      return "there is no field %s here; there are: %s"
          .formatted(
              unknown.group(2),
              message(unknown.group(1)).getFields().stream()
                  .map(FieldDescriptor::getName)
                  .collect(Collectors.joining(", ")));
    }
    String plain =
        text.replaceFirst("^\\d+:\\d+: ", "")
            .replaceAll("\\p{Cc}", "?")
            .replaceFirst("\\.$", "")
            .replaceFirst("^Expected string", "expected a string in straight quotes")
            .replaceFirst(
                "^Non-repeated field \"[\\w.]*\\.(\\w+)\" cannot be overwritten",
                "$1 is given twice")
            .replaceFirst("^(Invalid escape sequence.*)", "$1; in a path, write / for \\\\");
    return withChoices(Character.toLowerCase(plain.charAt(0)) + plain.substring(1));
  }

  private static String withChoices(String cause) {
    return FILE.getEnumTypes().stream()
        .filter(type -> cause.startsWith("enum type \"" + type.getFullName() + '"'))
        .map(
            type ->
                type.getValues().stream()
                    .map(value -> value.getName())
                    .collect(Collectors.joining(", ", "expected one of ", "")))
        .findFirst()
        .orElse(cause);
  }

  private static FileDescriptor load() {
    try (InputStream in = Objects.requireNonNull(Schema.class.getResourceAsStream("job.desc"))) {
      return FileDescriptor.buildFrom(
          FileDescriptorSet.parseFrom(in).getFile(0), new FileDescriptor[0]);
    } catch (IOException | DescriptorValidationException e) {
      throw new IllegalStateException("the schema of job files is damaged", e);
    }
  }
}

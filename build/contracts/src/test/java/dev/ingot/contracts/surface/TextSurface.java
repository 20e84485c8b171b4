package dev.ingot.contracts.surface;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.tngtech.archunit.core.domain.JavaAnnotation;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaField;
import dev.ingot.cli.Main;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.contracts.Product;
import dev.ingot.ir.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * States the words that users write in commands and files, as {@link JavaSurface} does for Java.
 * All that is required stands on one line, so that requiring more loses that line.
 */
final class TextSurface {
  private static final String ANNOTATIONS = "org.apache.maven.plugins.annotations.";

  private TextSurface() {}

  static Stream<String> command() {
    return Stream.concat(
        Stream.of("main class: " + Main.class.getName()), command(Main.commandLine()));
  }

  static Stream<String> command(CommandLine command) {
    CommandSpec spec = command.getCommandSpec();
    List<String> required =
        spec.args().stream().filter(ArgSpec::required).map(TextSurface::name).sorted().toList();
    Stream<String> own =
        Stream.concat(
            Stream.of("requires " + required),
            spec.args().stream()
                .filter(argument -> spec.parent() == null || !isHelp(argument))
                .flatMap(TextSurface::spellings));
    return Stream.concat(
        own.map(fact -> spec.qualifiedName() + ": " + fact),
        command.getSubcommands().values().stream().flatMap(TextSurface::command));
  }

  static Stream<String> jsonReport() {
    String text =
        Format.JSON.render(
            Ingot.compile(Path.of("stored/0.1.0/net.ir")).inspection().upTo(Stage.PLANNED));
    JsonObject report = JsonParser.parseString(text).getAsJsonObject();
    Stream<String> inner =
        Stream.of("nodes", "remarks", "steps")
            .flatMap(
                list ->
                    report.getAsJsonArray(list).asList().stream()
                        .flatMap(
                            item ->
                                item.getAsJsonObject().keySet().stream()
                                    .map(key -> list + ": " + key)));
    return Stream.concat(report.keySet().stream(), inner);
  }

  static Stream<String> jobFiles() throws IOException {
    FileDescriptorProto schema;
    try (InputStream in =
        TextSurface.class.getResourceAsStream("/dev/ingot/executor/conf/job.desc")) {
      schema = FileDescriptorSet.parseFrom(in).getFile(0);
    }
    return Stream.concat(
        schema.getMessageTypeList().stream()
            .flatMap(
                message ->
                    message.getFieldList().stream()
                        .map(field -> message.getName() + ": " + describe(field))),
        schema.getEnumTypeList().stream()
            .flatMap(
                type ->
                    type.getValueList().stream()
                        .map(value -> type.getName() + ": " + value.getName())));
  }

  static Stream<String> mavenPlugin() {
    JavaClass mojo = Product.CLASSES.get("dev.ingot.maven.GenerateMojo");
    JavaAnnotation<?> goal = mojo.getAnnotationOfType(ANNOTATIONS + "Mojo");
    List<String> lines = new ArrayList<>();
    for (String key : List.of("name", "defaultPhase")) {
      lines.add("goal: " + key + " is " + goal.get(key).orElseThrow());
    }
    for (JavaField field : mojo.getFields()) {
      field
          .tryGetAnnotationOfType(ANNOTATIONS + "Parameter")
          .filter(parameter -> parameter.tryGetExplicitlyDeclaredProperty("readonly").isEmpty())
          .ifPresent(
              parameter -> {
                lines.add(setting(field));
                for (String key : List.of("defaultValue", "property", "required")) {
                  parameter
                      .tryGetExplicitlyDeclaredProperty(key)
                      .ifPresent(value -> lines.add(field.getName() + ": " + key + " is " + value));
                }
              });
    }
    Product.CLASSES
        .get("dev.ingot.maven.ModelSettings")
        .getFields()
        .forEach(field -> lines.add("model: " + setting(field)));
    return lines.stream();
  }

  private static String setting(JavaField field) {
    return JavaSurface.shorten(field.getType().getName()) + " " + field.getName();
  }

  private static String describe(FieldDescriptorProto field) {
    String type = field.hasTypeName() ? field.getTypeName() : field.getType().name();
    return (field.getLabel() == FieldDescriptorProto.Label.LABEL_REPEATED ? "repeated " : "")
        + type.replaceFirst("^(\\.ingot\\.|TYPE_)", "")
        + " "
        + field.getName()
        + (field.hasDefaultValue() ? " = " + field.getDefaultValue() : "");
  }

  private static boolean isHelp(ArgSpec argument) {
    return argument instanceof OptionSpec option && (option.usageHelp() || option.versionHelp());
  }

  private static String name(ArgSpec argument) {
    return argument instanceof OptionSpec option
        ? option.longestName()
        : "argument " + ((CommandLine.Model.PositionalParamSpec) argument).index();
  }

  private static Stream<String> spellings(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option)) {
      return Stream.of(name(argument));
    }
    Stream<String> names =
        Stream.of(option.names())
            .map(
                name ->
                    name
                        + (option.arity().max() > 0 ? " VALUE" : "")
                        + (option.isMultiValue() ? ", repeated" : ""));
    return option.type().isEnum()
        ? Stream.concat(
            names,
            Stream.of(option.type().getEnumConstants())
                .map(value -> option.longestName() + " " + value))
        : names;
  }
}

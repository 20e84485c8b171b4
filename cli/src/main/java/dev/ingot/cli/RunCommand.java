package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.ir.type.Names;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Runs a model once, and summarises each output.")
final class RunCommand extends Subcommand {
  private static final int ELEMENTS_SHOWN = 8;
  private static final int MAX_STEM_BYTES = 240;

  /** What this system allows in no file's name. */
  private static final Pattern UNSAFE =
      Pattern.compile(File.separatorChar == '/' ? "[/\\p{Cc}]" : "[/\\\\:*?\"<>|\\p{Cc}]");

  @Mixin private CallFlags flags;

  @Option(
      names = "--output-dir",
      paramLabel = "D",
      description = "Writes each output as D/NAME.npy.")
  private @Nullable Path outputFolder;

  @Option(
      names = "--plan",
      description = "Also lists the steps that ran, with the implementation of each.")
  private boolean showPlan;

  @Override
  public Integer call() {
    try (CallFlags.Prepared call = flags.prepare(err())) {
      Map<String, Tensor> outputs = call.model().run(call.inputs());
      Set<String> files =
          new TreeSet<>(
              OperatingSystem.LINUX.isCurrent()
                  ? Comparator.naturalOrder()
                  : String.CASE_INSENSITIVE_ORDER);
      outputs.forEach(
          (name, tensor) -> {
            String written = "";
            if (outputFolder != null) {
              Path file = outputFolder.resolve(fileName(name, files));
              Npy.write(file, tensor);
              written = "  -> " + file;
            }
            out().println(name + ": " + tensor + "  " + summary(tensor) + written);
          });
      if (showPlan) {
        call.model().plan(call.inputs()).forEach(step -> out().println(describe(step)));
      }
    }
    return ExitStatus.SUCCESS;
  }

  /**
   * An output's name is a user's text, so it must not lead out of the folder or onto another's
   * file. macOS and Windows take names that differ only in case for one.
   */
  private static String fileName(String output, Set<String> taken) {
    String stem = output.isEmpty() ? "_" : UNSAFE.matcher(output).replaceAll("_");
    while (stem.getBytes(StandardCharsets.UTF_8).length > MAX_STEM_BYTES) {
      stem = stem.substring(stem.offsetByCodePoints(0, 1));
    }
    String name = stem;
    for (int copy = 2; !taken.add(name); copy++) {
      name = stem + "_" + copy;
    }
    return name + ".npy";
  }

  private static String summary(Tensor tensor) {
    int count = tensor.elementCount();
    if (count <= ELEMENTS_SHOWN || tensor.elementType() == ElementType.STRING) {
      return IntStream.range(0, Math.min(count, ELEMENTS_SHOWN))
          .mapToObj(i -> element(tensor, i))
          .collect(Collectors.joining(", ", "[", count > ELEMENTS_SHOWN ? ", ...]" : "]"));
    }
    DoubleSummaryStatistics values =
        IntStream.range(0, count).mapToDouble(tensor::getDouble).summaryStatistics();
    return "min %s  mean %s  max %s"
        .formatted(number(values.getMin()), number(values.getAverage()), number(values.getMax()));
  }

  private static String element(Tensor tensor, int index) {
    return switch (tensor.elementType()) {
      case STRING -> Names.quote(tensor.getString(index), '"');
      case U64 -> Long.toUnsignedString(tensor.getLong(index));
      case F32, F64, F16, BF16 -> number(tensor.getDouble(index));
      default -> Long.toString(tensor.getLong(index));
    };
  }

  private static String number(double value) {
    return String.format(Locale.ROOT, "%.6g", value)
        .replaceFirst("(\\.\\d*?)0+($|e)", "$1$2")
        .replaceFirst("\\.($|e)", "$1");
  }

  private static String describe(PlanStep step) {
    String work =
        step.kind() + step.postOps().stream().map(op -> " |> " + op).collect(Collectors.joining());
    return "%-36s %-24s %-36s %s"
        .formatted(work, step.implementation(), step.result(), step.node());
  }
}

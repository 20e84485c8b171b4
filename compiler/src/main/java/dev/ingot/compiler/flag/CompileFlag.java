package dev.ingot.compiler.flag;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.offload.MemoryBudget;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Precision;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The compile options as text, which the command line and golden files write alike. */
public enum CompileFlag {
  TARGET("--target", "cpu, cuda or cuda:N", "(cpu|cuda(?::\\d{1,4})?)"),
  PRECISION("--precision", "one of " + List.of(Precision.values()), "(\\w+)"),
  DIM("--dim", "NAME=SIZE, such as n=1", "(.+)=(\\d{1,18})"),
  SHAPE(
      "--shape",
      "INPUT=SIZES, such as x=1,3,224,224",
      "(.+)=((?:\\d{1,18}(?:[,x] ?\\d{1,18}){0,63})?)"),
  CONST("--const", "INPUT=F.npy", "(.+?)=(.+)"),
  OUTPUTS("--outputs", "names of values, such as logits,boxes", "((?!,|.*,\\s*,).*[^,\\s])\\s*"),
  GRADIENT("--gradient", "the name of a loss", "(.+)"),
  PATTERNS("--patterns", "a .pat file", "(.+)"),
  OFFLOAD("--offload", "a .json file", "(.+)"),
  MEMORY("--memory", "a size, such as 512m or 2g", "(.+)"),
  STOP_AFTER("--stop-after", "a number of rewrites", "(\\d{1,18})"),
  VERIFY_REWRITES("--verify-rewrites", "no value", ""),
  UNOPTIMIZED("-O0", "no value", "");

  private final String word;
  private final String expected;
  private final Pattern form;

  CompileFlag(String word, String expected, String form) {
    this.word = word;
    this.expected = expected;
    this.form = Pattern.compile(form, Pattern.DOTALL);
  }

  public static Optional<CompileFlag> named(String word) {
    return Arrays.stream(values()).filter(flag -> flag.word.equals(word)).findFirst();
  }

  /**
   * Returns {@code options} with this flag set. A path in {@code value} starts at {@code folder}.
   */
  public CompileOptions apply(CompileOptions options, String value, Path folder) {
    Matcher parts = form.matcher(value);
    if (!parts.matches()) {
      throw unexpected(value);
    }
    try {
      return switch (this) {
        case TARGET -> options.withTarget(value);
        case PRECISION ->
            options.withPrecision(Precision.named(value).orElseThrow(() -> unexpected(value)));
        case DIM -> options.withDim(parts.group(1), Long.parseLong(parts.group(2)));
        case SHAPE -> options.withShape(parts.group(1), sizes(parts.group(2)));
        case CONST ->
            options.withConstant(parts.group(1), Npy.readExact(folder.resolve(parts.group(2))));
        case OUTPUTS -> options.withOutputs(value.strip().split("\\s*,\\s*", -1));
        case GRADIENT -> options.withGradient(value);
        case PATTERNS -> options.withPatterns(folder.resolve(value));
        case OFFLOAD -> options.withOffload(folder.resolve(value));
        case MEMORY ->
            options.withMemory(
                MemoryBudget.parse(value).orElseThrow(() -> unexpected(value)).bytes());
        case STOP_AFTER -> options.withStopAfter(Long.parseLong(value));
        case VERIFY_REWRITES -> options.withVerifiedRewrites(true);
        case UNOPTIMIZED -> options.withOptimization(false);
      };
    } catch (InvalidPathException e) {
      throw new IngotException(word + ": " + e.getMessage(), e);
    }
  }

  private IngotException unexpected(String value) {
    return new IngotException(word + " " + value + ": expected " + expected);
  }

  private static long[] sizes(String text) {
    return Pattern.compile("\\d+")
        .matcher(text)
        .results()
        .mapToLong(size -> Long.parseLong(size.group()))
        .toArray();
  }

  @Override
  public String toString() {
    return word;
  }
}

package dev.ingot.compiler.golden;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.runtime.Cpu;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the {@code options} section of a golden file sets: how to compile, and what to plan for. */
record GoldenOptions(CompileOptions compile, PlanOptions plan) {
  private static final String CPU = "--cpu";
  private static final String THREADS = "--threads";

  /** Returns these options with a flag set. A path in {@code value} starts at {@code folder}. */
  GoldenOptions with(String flag, String value, Path folder) {
    return switch (flag) {
      case CPU -> new GoldenOptions(compile, plan.withCpu(Cpu.of(value)));
      case THREADS -> new GoldenOptions(compile, plan.withThreads(count(value)));
      default ->
          new GoldenOptions(
              CompileFlag.named(flag)
                  .orElseThrow(() -> unknown(flag))
                  .apply(compile, value, folder),
              plan);
    };
  }

  private static int count(String value) {
    if (!value.matches("\\d{1,9}")) {
      throw new IngotException(THREADS + " " + value + ": expected a number of threads");
    }
    return Integer.parseInt(value);
  }

  private static IngotException unknown(String flag) {
    return new IngotException(
        Stream.concat(
                Stream.of(CompileFlag.values()).map(CompileFlag::toString), Stream.of(CPU, THREADS))
            .collect(Collectors.joining(", ", "unknown flag " + flag + "; there are [", "]")));
  }
}

package dev.ingot.compiler.cuda;

import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.profile.Profile;
import dev.ingot.compiler.random.RandomGraphs;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The Java side of {@code runtime/cuda/gpu-check}. It uses whichever driver the system has.
 *
 * <pre>
 * cases                      prints the index of each kernel case
 * kernels INDEX              checks one of them
 * random FIRST COUNT         checks random graphs
 * serve JAR FOLDER THREADS   runs a jar on FOLDER/INPUT.npy, writes FOLDER/OUTPUT.npy, and then
 *                            times calls for as many seconds as each line of standard input says
 * </pre>
 */
public final class GpuCheck {
  private GpuCheck() {}

  public static void main(String[] args) throws IOException {
    boolean passed = true;
    switch (args[0]) {
      case "cases" -> IntStream.range(0, cases().size()).forEach(System.out::println);
      case "kernels" -> passed = cases().get(Integer.parseInt(args[1])).getAsBoolean();
      case "random" -> {
        long first = Long.parseLong(args[1]);
        for (long seed : LongStream.range(first, first + Long.parseLong(args[2])).toArray()) {
          passed &= report("seed " + seed, () -> RandomGraphs.check(seed, "cuda"));
        }
      }
      case "serve" -> serve(Path.of(args[1]), Path.of(args[2]), Integer.parseInt(args[3]));
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
    System.exit(passed ? 0 : 1);
  }

  private static List<BooleanSupplier> cases() {
    List<BooleanSupplier> cases = new ArrayList<>();
    KernelCase.all()
        .forEach(
            each -> cases.add(() -> report(each.name() + " in " + each.precision(), each::check)));
    TileCase.all()
        .forEach(each -> cases.add(() -> report("tiles in " + each.precision(), each::check)));
    Stream.of(NumericsCase.values())
        .forEach(each -> cases.add(() -> report(each.name(), each::check)));
    return cases;
  }

  private static boolean report(String name, Runnable check) {
    try {
      check.run();
      System.out.println("PASS " + name);
      return true;
    } catch (AssertionError | RuntimeException failure) {
      System.out.println(
          "FAIL "
              + name
              + ": "
              + failure
              + (failure.getCause() == null ? "" : "\n" + failure.getCause()));
      return false;
    }
  }

  /** Answers each line with the median milliseconds of a whole call. */
  private static void serve(Path jar, Path folder, int threads) throws IOException {
    try (Model model = Ingot.load(jar, LoadOptions.defaults().withThreads(threads))) {
      Map<String, Tensor> inputs = new HashMap<>();
      model
          .inputs()
          .forEach(
              input -> inputs.put(input.name(), Npy.read(folder.resolve(input.name() + ".npy"))));
      Map<String, Tensor> outputs = model.run(inputs);
      outputs.forEach((name, tensor) -> Npy.write(folder.resolve(name + ".npy"), tensor));
      BufferedReader requests =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      System.out.println("ready");
      for (String line = requests.readLine(); line != null; line = requests.readLine()) {
        LongStream.Builder nanos = LongStream.builder();
        long end = System.nanoTime() + (long) (Double.parseDouble(line) * 1e9);
        for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
          model.run(inputs, outputs);
          nanos.add(System.nanoTime() - start);
        }
        long[] sorted = nanos.build().sorted().toArray();
        System.out.println(sorted[sorted.length / 2] / 1e6);
      }
      for (Profile.StepTime row : Profile.measure(model, inputs, 0.2).rows()) {
        System.out.printf(
            Locale.ROOT,
            "%.4f\t%.0f\t%.0f\t%s\t%s%n",
            row.millis(),
            row.gigaflops(),
            row.gigabytesPerSecond(),
            row.step().implementation(),
            row.step().node());
      }
    }
  }
}

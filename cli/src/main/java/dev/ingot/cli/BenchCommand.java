package dev.ingot.cli;

import com.google.gson.JsonObject;
import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.compiler.profile.MachineLimits;
import dev.ingot.compiler.profile.Profile;
import dev.ingot.compiler.profile.ProfileTable;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "bench",
    description = "Times whole calls of a model, or generation, after a warm-up.")
final class BenchCommand extends Subcommand {
  private static final int USUAL_TOKENS = 128;

  @Mixin private CallFlags flags;

  @Option(
      names = "--seconds",
      paramLabel = "S",
      description = "How long to measure. By default, 3. The warm-up takes half as long.")
  private double seconds = 3;

  @Option(names = "--json", description = "Prints one JSON object.")
  private boolean json;

  @Option(names = "--profile", description = "Also times each step, against this machine's limits.")
  private boolean profile;

  @Option(
      names = "--html",
      paramLabel = "F.html",
      description = "Writes the viewer's page, with each step's time as heat.")
  private @Nullable Path page;

  @Option(
      names = "--prompt-tokens",
      paramLabel = "P",
      description = "Times generation after a prompt of P tokens. By default, 128.")
  private @Nullable Integer promptTokens;

  @Option(
      names = "--new-tokens",
      paramLabel = "N",
      description = "Times the generation of N tokens. By default, 128.")
  private @Nullable Integer newTokens;

  @Override
  public Integer call() {
    if (!(seconds > 0 && Double.isFinite(seconds))) {
      throw new IngotException("--seconds must be above zero, but is " + seconds);
    }
    if (page != null && !page.toString().endsWith(".html")) {
      throw new IngotException(page + ": the page to write must end in .html");
    }
    if (promptTokens != null || newTokens != null) {
      timeGeneration(
          Objects.requireNonNullElse(promptTokens, USUAL_TOKENS),
          Objects.requireNonNullElse(newTokens, USUAL_TOKENS));
      return ExitStatus.SUCCESS;
    }
    try (CallFlags.Prepared call = flags.prepare(err())) {
      // The first call makes the plan, which is no part of the warm-up's time.
      call.model().run(call.inputs());
      time(call, seconds / 2);
      double[] times = time(call, seconds);
      Optional<Profile> steps =
          profile || page != null
              ? Optional.of(Profile.measure(call.model(), call.inputs(), seconds))
              : Optional.empty();
      if (page != null) {
        AtomicFile.write(page, render(call, steps.orElseThrow()));
        err().println("wrote " + page);
      }
      report(
          times,
          call.options().threads(),
          steps
              .filter(any -> profile)
              .map(rows -> new ProfileTable(rows, MachineLimits.measure(call.options()))));
    }
    return ExitStatus.SUCCESS;
  }

  private void timeGeneration(int prompt, int generated) {
    if (prompt < 1 || generated < 2) {
      throw new IngotException(
          "--prompt-tokens must be at least 1 and --new-tokens at least 2, but they are %d and %d"
              .formatted(prompt, generated));
    }
    if (profile || page != null) {
      throw new IngotException("--profile and --html time one call, and not generation");
    }
    try (LoadedGenerator loaded = flags.loadGenerator(err())) {
      GenerationBench.Rates rates =
          new GenerationBench(loaded.generator(), prompt, flags.namedInputs())
              .measure(generated, seconds);
      JsonObject result = rates.toJson();
      result.addProperty("threads", flags.threads());
      out().println(json ? result : rates + " (" + describe(flags.threads()) + ")");
    }
  }

  /** Returns the viewer's page, which ends at the plan that was timed. */
  private static String render(CallFlags.Prepared call, Profile timed) {
    PlannedStage plan =
        PlannedStage.of(
            call.inspection().graph(),
            "this machine with " + describe(call.options().threads()),
            call.inputs(),
            timed.rows().stream().map(Profile.StepTime::step).toList());
    return call.inspection()
        .withPlan(plan)
        .page(timed.rows().stream().map(Profile.StepTime::millis).toList());
  }

  private static String describe(int threads) {
    return threads == 1 ? "1 thread" : threads + " threads";
  }

  /** Returns the sorted times in milliseconds of at least one call. */
  private static double[] time(CallFlags.Prepared call, double duration) {
    LongStream.Builder nanos = LongStream.builder();
    long start = System.nanoTime();
    long now = start;
    do {
      long before = now;
      call.model().run(call.inputs());
      now = System.nanoTime();
      nanos.add(now - before);
    } while ((double) (now - start) < duration * 1e9);
    return nanos.build().sorted().mapToDouble(time -> (double) time / 1e6).toArray();
  }

  private void report(double[] times, int threads, Optional<ProfileTable> table) {
    double median = times[times.length / 2];
    double slow = times[(int) (times.length * 0.9)];
    if (json) {
      JsonObject result = new JsonObject();
      result.addProperty("medianMs", median);
      result.addProperty("minMs", times[0]);
      result.addProperty("p90Ms", slow);
      result.addProperty("calls", times.length);
      result.addProperty("threads", threads);
      table.ifPresent(steps -> steps.addTo(result));
      out().println(result);
    } else {
      table.ifPresent(out()::println);
      out()
          .printf(
              Locale.ROOT,
              "median %.3f ms, fastest %.3f ms, 90th percentile %.3f ms (%d calls, %s)%n",
              median,
              times[0],
              slow,
              times.length,
              describe(threads));
    }
  }
}

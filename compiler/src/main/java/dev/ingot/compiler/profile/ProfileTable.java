package dev.ingot.compiler.profile;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.ingot.runtime.PlanStep;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A profile beside the machine's limits, as text for people or as JSON. */
public record ProfileTable(Profile profile, MachineLimits limits) {
  /** Returns each step in order, and then the totals by kind, where copies and Java stand out. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    text.append(
        format(
            "this machine: %.0f GFLOP/s, and %.1f GB/s from memory%n%n",
            limits.gigaflops(), limits.gigabytesPerSecond()));
    text.append(
        format(
            "%9s %6s %14s %14s  %-22s %-28s %s%n",
            "ms", "share", "GFLOP/s", "GB/s", "implementation", "step", "node"));
    profile.rows().forEach(row -> text.append(line(row)));

    text.append(format("%n%9s %6s %6s  %s%n", "ms", "share", "steps", "kind"));
    Map<String, List<Profile.StepTime>> kinds =
        profile.rows().stream()
            .collect(groupingBy(row -> kind(row.step()), TreeMap::new, toList()));
    kinds.entrySet().stream()
        .sorted(Comparator.comparingDouble(kind -> -new Profile(kind.getValue()).millis()))
        .forEach(kind -> text.append(total(kind.getKey(), new Profile(kind.getValue()))));
    return text.append(total("all", profile)).toString();
  }

  /** Adds {@code limits} and {@code steps} to {@code json}. */
  public void addTo(JsonObject json) {
    JsonObject machine = new JsonObject();
    machine.addProperty("gflops", limits.gigaflops());
    machine.addProperty("gbPerSecond", limits.gigabytesPerSecond());
    json.add("limits", machine);
    JsonArray steps = new JsonArray();
    for (Profile.StepTime row : profile.rows()) {
      JsonObject step = new JsonObject();
      step.addProperty("node", row.step().node());
      step.addProperty("kind", row.step().kind());
      step.addProperty("implementation", row.step().implementation());
      step.addProperty("ms", row.millis());
      step.addProperty("share", share(row.millis()));
      step.addProperty("gflops", row.gigaflops());
      step.addProperty("gbPerSecond", row.gigabytesPerSecond());
      steps.add(step);
    }
    json.add("steps", steps);
  }

  private String line(Profile.StepTime row) {
    PlanStep step = row.step();
    return format(
        "%9.3f %5.1f%% %14s %14s  %-22s %-28s %s%n",
        row.millis(),
        100 * share(row.millis()),
        step.operations() == 0 ? "" : rate(row.gigaflops(), limits.gigaflops()),
        rate(row.gigabytesPerSecond(), limits.gigabytesPerSecond()),
        step.implementation(),
        step.kind() + step.postOps().stream().map(op -> " " + op).collect(joining()),
        step.node().replaceAll("\\p{Cc}", "?"));
  }

  private String total(String kind, Profile part) {
    return format(
        "%9.3f %5.1f%% %6d  %s%n",
        part.millis(), 100 * share(part.millis()), part.rows().size(), kind);
  }

  private double share(double millis) {
    return millis == 0 ? 0 : millis / profile.millis();
  }

  private static String kind(PlanStep step) {
    return step.kind() + (step.implementation().equals("java") ? " in Java" : "");
  }

  private static String rate(double rate, double limit) {
    return format("%.1f (%3.0f%%)", rate, 100 * rate / limit);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
  private static String format(String pattern, Object... arguments) {
    return String.format(Locale.ROOT, pattern, arguments);
  }
}

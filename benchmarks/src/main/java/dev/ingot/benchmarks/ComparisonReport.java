package dev.ingot.benchmarks;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import dev.ingot.benchmarks.trial.Engine;
import dev.ingot.benchmarks.trial.Figure;
import dev.ingot.benchmarks.trial.Protocol;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers the rounds of a comparison, and prints them as a table or as JSON. */
final class ComparisonReport {
  private static final String ROW = "%-22s %14s %14s   %s%n";

  private final Workload workload;
  private final Protocol protocol;
  private final Map<Figure, Series> figures = new EnumMap<>(Figure.class);
  private @Nullable String mismatch;

  ComparisonReport(Workload workload, Protocol protocol) {
    this.workload = workload;
    this.protocol = protocol;
  }

  void add(Engine engine, Map<Figure, Double> measured) {
    measured.forEach(
        (figure, value) -> figures.computeIfAbsent(figure, any -> new Series()).add(engine, value));
  }

  /** Notes how Ingot's outputs differed from the peer's in some round. */
  void differ(String how) {
    mismatch = how;
  }

  boolean agrees() {
    return mismatch == null;
  }

  String text() {
    StringBuilder text = new StringBuilder();
    text.append(format("model:     %s%n", workload.file()));
    if (!workload.sizes().isEmpty()) {
      String kind = protocol.fixed().isEmpty() ? "left symbolic" : "fixed";
      text.append(format("sizes:     %s, %s%n", workload.sizes(), kind));
    }
    if (protocol.mode() == Protocol.Mode.STREAM || protocol.mode() == Protocol.Mode.STREAM_TWICE) {
      text.append(
          format("calls:     %d, of %d shapes%n", protocol.calls().size(), protocol.inputSets()));
    }
    text.append(format("processor: %s%n", Hardware.describe()));
    text.append(
        format("threads:   %d, on Java %s%n%n", protocol.threads().total(), Runtime.version()));
    text.append(format(ROW, "", Engine.INGOT, Engine.ONNX_RUNTIME, "ratio (least to most)"));
    figures.forEach(
        (figure, series) -> {
          Series.Spread ratio = series.ratio();
          text.append(
              format(
                  ROW,
                  figure,
                  amount(series.of(Engine.INGOT).median(), figure),
                  amount(series.of(Engine.ONNX_RUNTIME).median(), figure),
                  format("%.2f (%.2f to %.2f)", ratio.median(), ratio.least(), ratio.most())));
        });
    text.append(format("%nA ratio above 1 favours Ingot. "));
    return text.append(agrees() ? "The outputs agree." : "THE OUTPUTS DIFFER: " + mismatch)
        .toString();
  }

  String json() {
    Gson gson = new Gson();
    JsonObject report = new JsonObject();
    report.addProperty("model", workload.file().toString());
    report.add("sizes", gson.toJsonTree(workload.sizes()));
    report.addProperty("processor", Hardware.describe());
    report.addProperty("java", Runtime.version().toString());
    report.addProperty("threads", protocol.threads().total());
    report.addProperty("mismatch", mismatch);
    figures.forEach(
        (figure, series) -> {
          JsonObject row = new JsonObject();
          row.add("ingot", gson.toJsonTree(series.of(Engine.INGOT)));
          row.add("onnxRuntime", gson.toJsonTree(series.of(Engine.ONNX_RUNTIME)));
          row.add("ratio", gson.toJsonTree(series.ratio()));
          report.add(figure.key(), row);
        });
    return report.toString();
  }

  private static String amount(double value, Figure figure) {
    int decimals = value < 10 ? 3 : value < 100 ? 2 : 0;
    return format("%." + decimals + "f %s", value, figure.unit());
  }

  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}

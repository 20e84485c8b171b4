package dev.ingot.executor.work;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.WeightLayout;
import dev.ingot.ir.text.Printer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Sums up what a result depends on, so that a job that resumes can tell if it is still current. */
public final class Fingerprint {
  private Fingerprint() {}

  /** Covers a graph with the values of its parameters, wherever they lie, and a text. */
  public static String of(Graph graph, String text) {
    WeightLayout weights = WeightLayout.of(graph, "weights", initializer -> true);
    return of(
        String.join("\n", text, Printer.print(graph, weights), Long.toString(weights.checksum())));
  }

  public static String of(String text) {
    try {
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }
}

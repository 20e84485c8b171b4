package dev.ingot.executor.work;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;

/** Hashes what a result depends on, so that a job that resumes can tell if it is still current. */
public final class Fingerprint {
  private Fingerprint() {}

  /** Covers a graph with the values of its parameters, wherever they lie, and a text. */
  public static String of(Graph graph, String text) {
    WeightLayout weights =
        WeightLayout.of(graph, "weights", initializer -> !isFormula(initializer));
    return of(
        String.join("\n", text, Printer.print(graph, weights), Long.toString(weights.checksum())));
  }

  public static String of(String text) {
    return of(out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
  }

  /** Covers a file. A CRC would not: that of a block followed by its own CRC is a constant. */
  public static String of(Path file) {
    try {
      return of(out -> Files.copy(file, out));
    } catch (UncheckedIOException e) {
      throw IngotException.reading(file, Objects.requireNonNull(e.getCause()));
    }
  }

  /** Covers what {@code contents} writes. */
  public static String of(AtomicFile.Contents contents) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      contents.writeTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
      return HexFormat.of().formatHex(digest.digest());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /** Tells whether an initialiser's text determines its values, which then need not be computed. */
  public static boolean isFormula(Initializer initializer) {
    return initializer instanceof Initializer.Glorot || initializer instanceof Initializer.Filled;
  }
}

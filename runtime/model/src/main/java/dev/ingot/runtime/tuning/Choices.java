package dev.ingot.runtime.tuning;

import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The methods that were faster than the estimated ones on one machine. As text:
 *
 * <pre>
 * ingot-tuning 1
 * processor Intel(R) Xeon(R) Processor (family 6, model 106)
 * instructions avx512
 * threads 2
 * onednn linear [1, 2048] [1000, 2048] [1000]
 * </pre>
 *
 * @param methods by the signature of a {@link Chooser.Question}
 */
public record Choices(TunedMachine machine, Map<String, Method> methods) {
  /** What follows a model's class name in the name of its resource. */
  public static final String EXTENSION = ".tuning";

  private static final String FORMAT = "ingot-tuning";
  private static final int VERSION = 1;
  private static final int HEADER_LINES = 4;

  /** Far above the choices of any model. It bounds what a damaged resource can cost. */
  private static final int MAX_BYTES = 1 << 24;

  public Choices {
    methods = Map.copyOf(methods);
  }

  /**
   * Reads the choices beside a model's class, if there are any. They only affect speed, so what
   * cannot be read is left out, with a logged warning, and those of another build do no harm.
   */
  public static Optional<Choices> of(Class<?> model) {
    String resource = model.getSimpleName() + EXTENSION;
    try (InputStream in = Resources.openIfPresent(model, resource)) {
      return in == null
          ? Optional.empty()
          : Optional.of(parse(new String(in.readNBytes(MAX_BYTES), StandardCharsets.UTF_8)));
    } catch (IOException | IngotException unreadable) {
      Log.get()
          .log(
              System.Logger.Level.WARNING,
              model.getName() + " runs untuned: " + resource + ": " + unreadable.getMessage());
      return Optional.empty();
    }
  }

  /**
   * Reads what {@link #text} writes.
   *
   * @throws IngotException if the text is damaged, or of a newer format
   */
  public static Choices parse(String text) {
    List<String> lines = text.lines().map(Choices::upgraded).toList();
    int version = number(lines, 0, FORMAT);
    if (version > VERSION) {
      throw new IngotException(
          "a newer Ingot tuned it: its format is %d, and this one reads up to %d"
              .formatted(version, VERSION));
    }
    if (version < 1) {
      throw expected(0, "a format from 1 on");
    }
    TunedMachine machine =
        new TunedMachine(
            field(lines, 1, "processor"),
            field(lines, 2, "instructions"),
            number(lines, 3, "threads"));
    Map<String, Method> methods = new TreeMap<>();
    for (int i = HEADER_LINES; i < lines.size(); i++) {
      Method method = method(lines, i);
      methods.put(field(lines, i, method.toString()), method);
    }
    return new Choices(machine, methods);
  }

  public String text() {
    StringBuilder text = new StringBuilder();
    text.append(FORMAT).append(' ').append(VERSION).append('\n');
    text.append("processor ").append(machine.processor()).append('\n');
    text.append("instructions ").append(machine.instructions()).append('\n');
    text.append("threads ").append(machine.threads()).append('\n');
    new TreeMap<>(methods)
        .forEach(
            (signature, method) -> text.append(method).append(' ').append(signature).append('\n'));
    return text.toString();
  }

  /** Returns these choices if they are for the calling thread's pool, and else the estimates. */
  public Chooser chooser() {
    return machine.equals(TunedMachine.current()) ? preferring(methods) : Chooser.BY_ESTIMATE;
  }

  /** Takes a signature's method if it has one and that is on offer, and else the estimate. */
  static Chooser preferring(Map<String, Method> methods) {
    return question -> {
      Method wanted = methods.get(question.signature());
      return wanted != null && question.methods().contains(wanted)
          ? wanted
          : Chooser.BY_ESTIMATE.choose(question);
    };
  }

  /** Release 0.1.0 stored depth-first tiling as {@code bands}. */
  private static String upgraded(String line) {
    return line.startsWith("bands ") ? Method.DEPTH_FIRST + line.substring("bands".length()) : line;
  }

  private static Method method(List<String> lines, int index) {
    return Arrays.stream(Method.values())
        .filter(method -> lines.get(index).startsWith(method + " "))
        .findFirst()
        .orElseThrow(
            () -> expected(index, "one of " + List.of(Method.values()) + " and a signature"));
  }

  private static int number(List<String> lines, int index, String key) {
    String digits = field(lines, index, key);
    if (!digits.matches("\\d{1,9}")) {
      throw expected(index, "a number after " + key);
    }
    return Integer.parseInt(digits);
  }

  private static String field(List<String> lines, int index, String key) {
    if (index >= lines.size() || !lines.get(index).startsWith(key + " ")) {
      throw expected(index, key);
    }
    return lines.get(index).substring(key.length() + 1);
  }

  private static IngotException expected(int index, String what) {
    return new IngotException("line " + (index + 1) + ": expected " + what);
  }
}

package dev.ingot.compiler.onnx.model;

import dev.ingot.ir.type.Requirement;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How an exported model states a {@link Requirement}: as a comparison of two sizes, whose name has
 * the message. No output reads it, so it costs no copy and hides no shape from an optimiser.
 */
public final class RequireNodes {
  private static final Pattern NAME = Pattern.compile("(?s)require \\d+: (.*)");

  private RequireNodes() {}

  /** Returns the name of a graph's comparison of this number. */
  public static String name(int number, Requirement requirement) {
    return "require " + number + ": " + requirement.message();
  }

  /** Returns the operator that compares the sizes. */
  public static String operator(Requirement.Relation relation) {
    return relation == Requirement.Relation.EQUAL ? "Equal" : "GreaterOrEqual";
  }

  /** Returns the relation that {@code step} requires, if it is such a comparison. */
  public static Optional<Requirement.Relation> relation(OnnxNode step) {
    return Arrays.stream(Requirement.Relation.values())
        .filter(relation -> operator(relation).equals(step.op()))
        .filter(relation -> NAME.matcher(step.name()).matches())
        .findFirst();
  }

  /** Returns the message in the name of a comparison. */
  public static String message(OnnxNode step) {
    Matcher name = NAME.matcher(step.name());
    return name.matches() ? name.group(1) : step.name();
  }
}

package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.model.OnnxNode;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Collects all that a model needs and Ingot lacks, so that one message can list it. */
public final class UnsupportedFeatures {
  private static final int MAX_REASONS = 8;

  /** A longer list of values is no help in a message. */
  private static final int MAX_CUT = 12;

  private final OnnxGraph body;
  private final Predicate<String> isData;
  private final Set<String> reasons = new LinkedHashSet<>();

  /** The steps of the main graph that cannot be imported, or hold one that cannot. */
  private final Set<OnnxNode> refused = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Takes the test for whether a value depends on the elements of an input. */
  UnsupportedFeatures(OnnxGraph body, Predicate<String> isData) {
    this.body = body;
    this.isData = isData;
  }

  public boolean isEmpty() {
    return reasons.isEmpty();
  }

  /** Adds a reason, and the steps of the main graph that it rules out. */
  public void add(String reason, List<OnnxNode> steps) {
    reasons.add(reason);
    refused.addAll(steps);
  }

  /** Runs {@code work} for some steps, and notes what it lacks. Returns whether it succeeded. */
  boolean attempt(Runnable work, List<OnnxNode> steps) {
    try {
      work.run();
      return true;
    } catch (UnsupportedException lack) {
      add(lack.getMessage(), steps);
    } catch (IngotException fault) {
      // After a refusal a fault may be only its consequence.
      if (isEmpty()) {
        throw fault;
      }
      refused.addAll(steps);
    }
    return false;
  }

  /** Throws an {@link UnsupportedException} if anything is lacking. */
  public void throwIfAny() {
    if (isEmpty()) {
      return;
    }
    List<String> parts = new ArrayList<>(reasons.stream().limit(MAX_REASONS).toList());
    if (reasons.size() > MAX_REASONS) {
      parts.add(reasons.size() - MAX_REASONS + " more");
    }
    List<String> cut = frontier();
    String advice =
        cut.isEmpty() || cut.size() > MAX_CUT
            ? ""
            : ". To compile the part before that, try --outputs " + String.join(",", cut);
    throw new UnsupportedException(String.join(". Also ", parts) + advice);
  }

  /** Lists the last values that can be computed from the inputs without any refused step. */
  private List<String> frontier() {
    Set<String> lost = new HashSet<>();
    Set<String> computed = new HashSet<>();
    Set<String> wanted = new LinkedHashSet<>();
    for (OnnxNode step : body.steps()) {
      if (refused.contains(step) || step.reads().stream().anyMatch(lost::contains)) {
        lost.addAll(step.outputs());
        wanted.addAll(step.reads());
      } else {
        computed.addAll(step.outputs());
      }
    }
    wanted.addAll(body.outputs());
    return refused.isEmpty()
        ? List.of()
        : wanted.stream().filter(computed::contains).filter(isData).toList();
  }
}

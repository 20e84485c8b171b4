package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Recurrence.Activation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/** Reads the activations of a recurrent layer, each of which takes the parameters that it needs. */
final class RecurrentActivations {
  private RecurrentActivations() {}

  /** Returns a call of {@code op} for each direction, with that direction's activations. */
  static List<OpCall> read(NodeContext node, Recurrence op, int directions) {
    List<String> names = node.texts("activations").orElse(List.of());
    if (names.isEmpty()) {
      return Collections.nCopies(directions, OpCall.of(op));
    }
    int each = op.usualActivations().size();
    // The specification's default for an RNN names two, also for one direction.
    node.check(
        names.size() == each * directions || (op == Recurrence.RNN && names.size() == 2),
        "expects " + each * directions + " activations, but has " + names.size());
    Iterator<Float> givenAlphas = node.reals("activation_alpha").orElse(List.of()).iterator();
    Iterator<Float> givenBetas = node.reals("activation_beta").orElse(List.of()).iterator();
    List<OpCall> calls = new ArrayList<>();
    for (int direction = 0; direction < directions; direction++) {
      List<Activation> functions =
          names.subList(direction * each, (direction + 1) * each).stream()
              .map(name -> named(node, name))
              .toList();
      List<Float> alphas = new ArrayList<>();
      List<Float> betas = new ArrayList<>();
      for (Activation function : functions) {
        alphas.add(parameter(function, 0, givenAlphas));
        betas.add(parameter(function, 1, givenBetas));
      }
      calls.add(
          OpCall.of(op)
              .with(
                  Recurrence.ACTIVATIONS,
                  functions.equals(op.usualActivations()) ? List.of() : functions)
              .with(Recurrence.ALPHAS, alphas)
              .with(Recurrence.BETAS, betas));
    }
    return calls;
  }

  private static Activation named(NodeContext node, String name) {
    return Arrays.stream(Activation.values())
        .filter(function -> function.name().replace("_", "").equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() -> node.invalid("has no " + ErrorLocation.of("activation", name)));
  }

  private static float parameter(Activation function, int index, Iterator<Float> given) {
    List<Float> defaults =
        switch (function) {
          case SIGMOID, TANH, RELU, SOFTSIGN, SOFTPLUS -> List.of();
          case ELU, THRESHOLDED_RELU -> List.of(1f);
          case LEAKY_RELU -> List.of(0.01f);
          case HARDSIGMOID -> List.of(0.2f, 0.5f);
          case AFFINE -> List.of(1f, 0f);
          case SCALED_TANH -> List.of(1f, 1f);
        };
    if (index >= defaults.size()) {
      return 0;
    }
    return given.hasNext() ? given.next() : defaults.get(index);
  }
}

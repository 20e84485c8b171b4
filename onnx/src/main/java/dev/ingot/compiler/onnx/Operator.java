package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;

/**
 * All versions of one of ONNX's operators.
 *
 * @param since the first opset whose meaning of it is imported
 * @param constantInputs the inputs whose values decide a shape or an attribute
 * @param typeInputs the inputs of which only the type and the shape are read
 */
record Operator(
    String name,
    int since,
    int maxInputs,
    Set<String> attributes,
    Set<Integer> constantInputs,
    Set<Integer> typeInputs,
    Lowering lowering) {

  static final int ANY_NUMBER = Integer.MAX_VALUE;

  /** States a node in the IR's ops, and returns its outputs in order. */
  @FunctionalInterface
  interface Lowering {
    List<OnnxValue> lower(Use node, Emitter ir);
  }

  /** Starts an operator of one input and one output, which every opset has. */
  static Operator of(String name, BiFunction<Use, Emitter, Node> lowering) {
    return ofMany(name, (node, ir) -> List.of(lowering.apply(node, ir)));
  }

  /** As {@link #of}, for several outputs. */
  static Operator ofMany(String name, BiFunction<Use, Emitter, List<Node>> lowering) {
    return ofValues(
        name,
        (node, ir) ->
            lowering.apply(node, ir).stream().<OnnxValue>map(OnnxValue.Single::new).toList());
  }

  /** As {@link #ofMany}, for outputs that may be sequences. */
  static Operator ofValues(String name, Lowering lowering) {
    return new Operator(name, 1, 1, Set.of(), Set.of(), Set.of(), lowering);
  }

  Operator named(String alias) {
    return new Operator(alias, since, maxInputs, attributes, constantInputs, typeInputs, lowering);
  }

  Operator since(int opset) {
    return new Operator(name, opset, maxInputs, attributes, constantInputs, typeInputs, lowering);
  }

  Operator inputs(int most) {
    return new Operator(name, since, most, attributes, constantInputs, typeInputs, lowering);
  }

  /** Adds attributes, whose names are separated by spaces. */
  Operator attributes(String names) {
    Set<String> all = new TreeSet<>(attributes);
    all.addAll(List.of(names.split(" ", -1)));
    return new Operator(name, since, maxInputs, all, constantInputs, typeInputs, lowering);
  }

  Operator constants(Integer... inputs) {
    return new Operator(name, since, maxInputs, attributes, Set.of(inputs), typeInputs, lowering);
  }

  Operator typeOnly(int input) {
    return new Operator(
        name, since, maxInputs, attributes, constantInputs, Set.of(input), lowering);
  }
}

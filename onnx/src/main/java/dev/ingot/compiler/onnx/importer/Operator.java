package dev.ingot.compiler.onnx.importer;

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
 * @param casts whether it chooses the type of its result, which otherwise follows a 16-bit input
 */
public record Operator(
    String name,
    int since,
    int maxInputs,
    Set<String> attributes,
    Set<Integer> constantInputs,
    Set<Integer> typeInputs,
    boolean casts,
    Lowering lowering) {

  public static final int ANY_NUMBER = Integer.MAX_VALUE;

  /** States a node in the IR's ops, and returns its outputs in order. */
  @FunctionalInterface
  public interface Lowering {
    List<OnnxValue> lower(NodeContext node, Emitter ir);
  }

  /** Starts an operator of one input and one output, which every opset has. */
  public static Operator of(String name, BiFunction<NodeContext, Emitter, Node> lowering) {
    return ofMany(name, (node, ir) -> List.of(lowering.apply(node, ir)));
  }

  /** As {@link #of}, for several outputs. */
  public static Operator ofMany(
      String name, BiFunction<NodeContext, Emitter, List<Node>> lowering) {
    return ofValues(
        name,
        (node, ir) ->
            lowering.apply(node, ir).stream().<OnnxValue>map(OnnxValue.Single::new).toList());
  }

  /** As {@link #ofMany}, for outputs that may be sequences. */
  public static Operator ofValues(String name, Lowering lowering) {
    return new Operator(name, 1, 1, Set.of(), Set.of(), Set.of(), false, lowering);
  }

  public Operator named(String alias) {
    return new Operator(
        alias, since, maxInputs, attributes, constantInputs, typeInputs, casts, lowering);
  }

  public Operator since(int opset) {
    return new Operator(
        name, opset, maxInputs, attributes, constantInputs, typeInputs, casts, lowering);
  }

  public Operator inputs(int most) {
    return new Operator(name, since, most, attributes, constantInputs, typeInputs, casts, lowering);
  }

  /** Adds attributes, whose names are separated by spaces. */
  public Operator attributes(String names) {
    Set<String> all = new TreeSet<>(attributes);
    all.addAll(List.of(names.split(" ", -1)));
    return new Operator(name, since, maxInputs, all, constantInputs, typeInputs, casts, lowering);
  }

  public Operator constants(Integer... inputs) {
    return new Operator(
        name, since, maxInputs, attributes, Set.of(inputs), typeInputs, casts, lowering);
  }

  public Operator typeOnly(int input) {
    return new Operator(
        name, since, maxInputs, attributes, constantInputs, Set.of(input), casts, lowering);
  }

  public Operator casting() {
    return new Operator(
        name, since, maxInputs, attributes, constantInputs, typeInputs, true, lowering);
  }
}

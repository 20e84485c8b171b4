package dev.ingot.ir.graph;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A node that decides during a call how often its subgraphs run. It has no value of its own: each
 * of its results is read by a {@link Definition.Result}.
 *
 * <p>A subgraph sees the symbols around it, but no nodes. Its last inputs stand for the values that
 * it captures, which are the node's last operands, subgraph after subgraph. Where a result's size
 * depends on what has run, it is a new symbol that the node defines. Nothing changes a subgraph
 * once a node owns it.
 */
public sealed interface Control extends Definition permits IfElse, WhileLoop {
  /** The type of the node itself. */
  TensorType NO_VALUE = TensorType.of(ElementType.BOOL, 0);

  /** Returns its keyword in the text IR. */
  String mnemonic();

  List<TensorType> results();

  List<Graph> subgraphs();

  /** Returns how many operands come before the captured ones. */
  int ownOperands();

  /** Returns how many inputs of each subgraph come before those for captured values. */
  int ownInputs();

  /** Returns the symbols in the results that get their values from running the node. */
  Set<String> definedSymbols();

  /** Returns the symbols that it takes from around it. */
  Set<String> outerSymbols();

  /** Returns this over other subgraphs, whose outputs have the same types. */
  default Control withSubgraphs(List<Graph> others) {
    return substitute(Map.of(), others);
  }

  /** Puts sizes in place of outer symbols, given subgraphs in which that has been done. */
  Control substitute(Map<String, Dim> sizes, List<Graph> substituted);

  /** Throws a {@link dev.ingot.ir.type.TypeException} unless its own operands suit it. */
  void check(List<Node> operands);

  /** Returns the inputs of one of its subgraphs that stand for captured values. */
  default List<Node> standIns(Graph subgraph) {
    return subgraph.inputs().subList(ownInputs(), subgraph.inputs().size());
  }

  /** Returns those of a node's operands, or of what stands for them, that a subgraph captures. */
  default <T> List<T> captured(Graph subgraph, List<T> operands) {
    int start = ownOperands();
    for (Graph earlier : subgraphs().subList(0, subgraphs().indexOf(subgraph))) {
      start += standIns(earlier).size();
    }
    return operands.subList(start, start + standIns(subgraph).size());
  }
}

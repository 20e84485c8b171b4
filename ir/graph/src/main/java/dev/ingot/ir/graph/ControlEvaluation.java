package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;

/** The reference semantics of branches and loops, for the {@link Evaluator}. */
final class ControlEvaluation {
  private final Map<String, Dim> symbols;

  /** Starts from the sizes of the symbols around the node. */
  ControlEvaluation(Map<String, Dim> symbols) {
    this.symbols = symbols;
  }

  List<Tensor> results(Control control, List<Tensor> operands) {
    if (control instanceof WhileLoop loop) {
      return iterate(loop, operands);
    }
    IfElse choice = (IfElse) control;
    Graph taken = isTrue(operands.get(0)) ? choice.whenTrue() : choice.whenFalse();
    return call(taken, choice.captured(taken, operands), symbols);
  }

  /** Returns the size that each of the {@code wanted} symbols has in these tensors. */
  static Map<String, Dim> sizesIn(List<TensorType> types, List<Tensor> values, Set<String> wanted) {
    Map<String, Dim> sizes = new HashMap<>();
    for (int i = 0; i < types.size(); i++) {
      for (int axis = 0; axis < types.get(i).rank(); axis++) {
        Dim size = Dim.of(values.get(i).size(axis));
        types
            .get(i)
            .size(axis)
            .symbolName()
            .filter(wanted::contains)
            .ifPresent(symbol -> sizes.put(symbol, size));
      }
    }
    return sizes;
  }

  private List<Tensor> iterate(WhileLoop loop, List<Tensor> operands) {
    long limit =
        loop.header().limit().map(size -> size.substitute(symbols).value()).orElse(Long.MAX_VALUE);
    boolean conditional = loop.header().conditional();
    List<TensorType> carriedTypes = loop.carried().stream().map(Node::type).toList();
    List<List<Tensor>> rows = new ArrayList<>();
    // The operands start as each iteration's outputs do: with a condition and the carried values.
    List<Tensor> state = operands;
    while (rows.size() < limit && (!conditional || isTrue(state.get(0)))) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the loop was stopped, as its thread was interrupted");
      }
      List<Tensor> inputs = new ArrayList<>(List.of(Tensor.of(new long[] {rows.size()})));
      inputs.addAll(loop.next(state));
      inputs.addAll(loop.captured(loop.body(), operands));
      Map<String, Dim> inner = new HashMap<>(symbols);
      inner.putAll(sizesIn(carriedTypes, loop.next(state), loop.carriedSymbols()));
      state = call(loop.body(), inputs, inner);
      rows.add(loop.rows(state));
    }
    List<Tensor> results = new ArrayList<>(loop.next(state));
    List<TensorType> scanned = Lists.from(loop.results(), results.size());
    for (int i = 0; i < scanned.size(); i++) {
      int output = i;
      results.add(stack(rows.stream().map(row -> row.get(output)).toList(), scanned.get(i)));
    }
    return results;
  }

  /** Without any row, a size that only a row could tell is 0. */
  private Tensor stack(List<Tensor> rows, TensorType type) {
    long[] shape = new long[type.rank()];
    shape[0] = rows.size();
    for (int axis = 1; axis < shape.length; axis++) {
      Dim size = type.size(axis).substitute(symbols);
      shape[axis] =
          !rows.isEmpty() ? rows.get(0).size(axis - 1) : size.isConstant() ? size.value() : 0;
    }
    Tensor stacked = Tensor.zeros(type.element(), shape);
    for (int i = 0; i < rows.size(); i++) {
      Tensor row = rows.get(i);
      if (!Arrays.equals(row.shape(), rows.get(0).shape())) {
        throw new IngotException(
            "a scan output needs one shape, but iteration 0 gave %s and iteration %d gives %s"
                .formatted(rows.get(0), i, row));
      }
      row.copyTo(0, stacked, i * row.elementCount(), row.elementCount());
    }
    return stacked;
  }

  private static List<Tensor> call(Graph subgraph, List<Tensor> inputs, Map<String, Dim> symbols) {
    Map<Node, Tensor> given = new HashMap<>();
    for (int i = 0; i < inputs.size(); i++) {
      given.put(subgraph.inputs().get(i), inputs.get(i));
    }
    return new Evaluator(symbols, given).outputsOf(subgraph);
  }

  private static boolean isTrue(Tensor condition) {
    return condition.getLong(0) != 0;
  }
}

package dev.ingot.ir.graph;

import dev.ingot.ir.graph.ResultShape.Extent;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Runs its body until a limit is reached or a condition fails, as ONNX's {@code Loop} does.
 *
 * <p>Its operands are the first condition, if it has one, and the first carried values. The body's
 * inputs are the counter and the carried values. Its outputs are the next condition, the next
 * carried values and then the rows of the scan outputs. The results are the last carried values,
 * and the rows of each scan output stacked along a new first axis.
 */
public record WhileLoop(Header header, Graph body, List<TensorType> results) implements Control {
  /**
   * When a loop ends, and what it carries.
   *
   * @param limit the most iterations that it makes
   * @param initial the types of the first carried values. Where the body's input has a new symbol
   *     instead of such a size, the value may change size between iterations.
   */
  public record Header(Optional<Dim> limit, boolean conditional, List<TensorType> initial) {
    public Header {
      initial = List.copyOf(initial);
    }
  }

  public WhileLoop {
    results = List.copyOf(results);
    int least = (header.conditional ? 1 : 0) + header.initial.size();
    if (body.outputs().size() < least) {
      throw new TypeException(
          "loop expects its body to yield %sa next value for each of the %d that it carries"
              .formatted(header.conditional ? "a condition and " : "", header.initial.size()));
    }
  }

  /** Infers the results. A size that depends on the iterations becomes a new symbol. */
  public static WhileLoop of(Header header, Graph body, Supplier<String> newSymbol) {
    List<ResultShape> shapes = new WhileLoop(header, body, List.of()).shapes();
    return new WhileLoop(header, body, ResultShape.declare(shapes, newSymbol));
  }

  /** Returns the body's input that counts the iterations from 0. */
  public Node counter() {
    return body.inputs().get(0);
  }

  /** Returns the body's inputs for the carried values. */
  public List<Node> carried() {
    return body.inputs().subList(1, ownInputs());
  }

  /** Returns the first carried values among a node's operands, or among what stands for them. */
  public <T> List<T> initial(List<T> operands) {
    return operands.subList(conditions(), ownOperands());
  }

  /** Returns the next carried values among the body's outputs, or among what stands for them. */
  public <T> List<T> next(List<T> outputs) {
    return initial(outputs);
  }

  /** Returns the scan outputs' rows among the body's outputs, or among what stands for them. */
  public <T> List<T> rows(List<T> outputs) {
    return Lists.from(outputs, ownOperands());
  }

  /** Returns the sizes of carried values that each iteration gives anew. */
  public Set<String> carriedSymbols() {
    Set<String> symbols = new LinkedHashSet<>();
    for (int i = 0; i < header.initial.size(); i++) {
      TensorType type = carried().get(i).type();
      for (int axis = 0; axis < type.rank(); axis++) {
        if (!type.size(axis).equals(header.initial.get(i).size(axis))) {
          symbols.addAll(type.size(axis).symbols());
        }
      }
    }
    return symbols;
  }

  @Override
  public String mnemonic() {
    return "loop";
  }

  @Override
  public List<Graph> subgraphs() {
    return List.of(body);
  }

  @Override
  public int ownOperands() {
    return conditions() + header.initial.size();
  }

  @Override
  public int ownInputs() {
    return 1 + header.initial.size();
  }

  @Override
  public Set<String> definedSymbols() {
    return ResultShape.newSymbols(shapes(), results);
  }

  @Override
  public Set<String> outerSymbols() {
    Set<String> symbols = new LinkedHashSet<>(Subgraphs.outerSymbols(body));
    symbols.removeAll(carriedSymbols());
    header.limit.ifPresent(limit -> symbols.addAll(limit.symbols()));
    return symbols;
  }

  @Override
  public Control substitute(Map<String, Dim> sizes, List<Graph> substituted) {
    return new WhileLoop(
        new Header(
            header.limit.map(limit -> limit.substitute(sizes)),
            header.conditional,
            header.initial.stream().map(type -> type.substitute(sizes)).toList()),
        substituted.get(0),
        results.stream().map(type -> type.substitute(sizes)).toList());
  }

  @Override
  public void check(List<Node> operands) {
    if (header.conditional) {
      Subgraphs.checkCondition(this, operands.get(0));
      Subgraphs.checkCondition(this, body.outputs().get(0));
    }
    for (int i = 0; i < header.initial.size(); i++) {
      Subgraphs.checkType(initial(operands).get(i), header.initial.get(i));
    }
  }

  private int conditions() {
    return header.conditional ? 1 : 0;
  }

  private List<ResultShape> shapes() {
    checkCarried();
    Set<String> local = new LinkedHashSet<>(body.definedSymbols());
    local.addAll(carriedSymbols());
    List<ResultShape> shapes = new ArrayList<>();
    for (Node value : carried()) {
      shapes.add(new ResultShape(value.type().element(), extents(value, local)));
    }
    Extent iterations =
        new Extent(
            header.limit.filter(any -> !header.conditional).map(limit -> limit.max(Dim.ZERO)),
            counter());
    for (Node row : rows(body.outputs())) {
      // A row's size is that of some iteration, and no carried value's last.
      List<Extent> axes =
          extents(row, local).stream()
              .map(axis -> new Extent(axis.known(), List.of(axis.source())))
              .toList();
      shapes.add(new ResultShape(row.type().element(), Lists.concat(List.of(iterations), axes)));
    }
    return shapes;
  }

  private static List<Extent> extents(Node value, Set<String> local) {
    return value.type().shape().stream().map(size -> Extent.of(size, local)).toList();
  }

  /** Two axes may share a symbol only if they start equal and stay so. */
  private void checkCarried() {
    Map<Dim, List<Dim>> histories = new HashMap<>();
    List<Node> yielded = next(body.outputs());
    for (int i = 0; i < header.initial.size(); i++) {
      TensorType first = header.initial.get(i);
      TensorType type = carried().get(i).type();
      TensorType next = yielded.get(i).type();
      boolean fits =
          first.element() == type.element()
              && next.element() == type.element()
              && first.rank() == type.rank()
              && next.rank() == type.rank();
      for (int axis = 0; fits && axis < type.rank(); axis++) {
        Dim size = type.size(axis);
        List<Dim> history = List.of(first.size(axis), next.size(axis));
        fits =
            size.equals(first.size(axis))
                ? size.equals(next.size(axis))
                : size.symbolName().isPresent()
                    && histories.computeIfAbsent(size, any -> history).equals(history);
      }
      if (!fits) {
        throw new TypeException(
            "loop carries %s as %s, but it starts as %s and becomes %s; only a size may change, and it needs a new symbol"
                .formatted(carried().get(i), type, first, next));
      }
    }
  }
}

package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.Tensor;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** States an Einstein sum as transposes, sums and matmuls, from left to right. */
final class Einsum {
  private static final Pattern SUBSCRIPTS = Pattern.compile("[A-Za-z]*(\\.\\.\\.)?[A-Za-z]*");
  private static final String ELLIPSIS = "...";

  /** A tensor and a label for each axis: a letter, or -1, -2… from the end of the ellipsis. */
  private record Term(Node value, List<Integer> labels) {
    Dim size(int label) {
      return value.type().size(labels.indexOf(label));
    }

    List<Dim> sizes(List<Integer> some) {
      return some.stream().map(this::size).toList();
    }

    List<Integer> labels(Predicate<Integer> filter) {
      return labels.stream().filter(filter).toList();
    }
  }

  private final NodeContext node;
  private final Emitter ir;

  private Einsum(NodeContext node, Emitter ir) {
    this.node = node;
    this.ir = ir;
  }

  static Node lower(NodeContext node, Emitter ir) {
    return new Einsum(node, ir).sum(node.text("equation", "").replace(" ", ""));
  }

  private Node sum(String equation) {
    String[] sides = equation.split("->", -1);
    String[] subscripts = sides[0].split(",", -1);
    List<Node> inputs = node.inputs();
    node.check(
        sides.length <= 2 && subscripts.length == inputs.size(),
        "expects subscripts for " + inputs.size() + " inputs, but has " + equation);
    List<Term> terms =
        IntStream.range(0, inputs.size())
            .mapToObj(i -> term(inputs.get(i), subscripts[i]))
            .toList();
    List<Integer> all = terms.stream().flatMap(term -> term.labels.stream()).toList();
    int unnamed = (int) all.stream().filter(label -> label < 0).distinct().count();
    List<Integer> output =
        sides.length == 2
            ? labels(sides[1], unnamed)
            : all.stream()
                .distinct()
                .filter(label -> label < 0 || Collections.frequency(all, label) == 1)
                .sorted()
                .toList();
    node.check(
        all.containsAll(output) && Set.copyOf(output).size() == output.size(),
        "expects distinct output labels that its inputs have, but has " + equation);

    List<Term> simple = withoutStretchedAxes(terms.stream().map(this::diagonal).toList());
    Map<Integer, Integer> lastUse = new HashMap<>();
    for (int i = 0; i < simple.size(); i++) {
      for (int label : simple.get(i).labels) {
        lastUse.put(label, output.contains(label) ? simple.size() : i);
      }
    }
    Term result = simple.get(0);
    for (int i = 1; i < simple.size(); i++) {
      int at = i;
      result = contract(result, simple.get(i), label -> lastUse.getOrDefault(label, 0) > at);
    }
    return arrange(sumOut(result, output::contains), output);
  }

  private Term term(Node input, String subscripts) {
    int named = subscripts.replace(ELLIPSIS, "").length();
    List<Integer> labels = labels(subscripts, Math.max(input.type().rank() - named, 0));
    node.check(
        labels.size() == input.type().rank(),
        "has the subscripts " + subscripts + ", but " + NodeContext.describe(input));
    return new Term(input, labels);
  }

  private List<Integer> labels(String subscripts, int unnamed) {
    node.check(
        subscripts.length() <= Tensor.MAX_RANK + ELLIPSIS.length()
            && SUBSCRIPTS.matcher(subscripts).matches(),
        "cannot read the subscripts " + subscripts);
    return subscripts
        .replace(ELLIPSIS, ".")
        .chars()
        .flatMap(letter -> letter == '.' ? IntStream.range(-unnamed, 0) : IntStream.of(letter))
        .boxed()
        .toList();
  }

  /** Leaves one axis for each label that a term repeats. */
  private Term diagonal(Term given) {
    Term term = given;
    for (int label : given.labels) {
      int first = term.labels.indexOf(label);
      int last = term.labels.lastIndexOf(label);
      if (first != last) {
        List<Integer> others =
            Emitter.axesFrom(term.value, 0).stream().filter(a -> a != first && a != last).toList();
        Dim size = term.size(label);
        Node square = ir.transpose(term.value, Lists.concat(others, List.of(first, last)));
        Node line = ir.reshape(square, others.size(), others.size() + 2, List.of(size.times(size)));
        term =
            new Term(
                ir.gather(line, ir.call(Binary.MUL, ir.iota(size), size.plus(1)), others.size()),
                Lists.concat(Lists.pick(term.labels, others), List.of(label)));
      }
    }
    return term;
  }

  /** An axis of size 1 broadcasts against a longer one of its label, as if it were not there. */
  private List<Term> withoutStretchedAxes(List<Term> terms) {
    Set<Integer> longer =
        terms.stream()
            .flatMap(term -> term.labels(label -> !term.size(label).is(1)).stream())
            .collect(Collectors.toSet());
    return terms.stream()
        .map(term -> sumOut(term, label -> !term.size(label).is(1) || !longer.contains(label)))
        .toList();
  }

  private Term sumOut(Term term, Predicate<Integer> kept) {
    List<Integer> axes = term.labels(kept.negate()).stream().map(term.labels::indexOf).toList();
    return new Term(
        ir.squeeze(ir.reduce(Reduce.REDUCE_SUM, term.value, axes), axes), term.labels(kept));
  }

  private Term contract(Term left, Term right, Predicate<Integer> neededLater) {
    Term a = sumOut(left, neededLater.or(right.labels::contains));
    Term b = sumOut(right, neededLater.or(left.labels::contains));
    List<Integer> batch = a.labels(neededLater.and(b.labels::contains));
    List<Integer> inner = a.labels(neededLater.negate());
    List<Integer> rows = a.labels(label -> !b.labels.contains(label));
    List<Integer> columns = b.labels(label -> !a.labels.contains(label));
    Node x = matrices(a, batch, rows, inner);
    Node y = matrices(b, batch, inner, columns);
    Node product = inner.isEmpty() ? ir.mul(x, y) : MatmulOperators.multiply(ir, x, y);
    List<Dim> sizes = Lists.concat(a.sizes(rows), b.sizes(columns));
    return new Term(
        ir.reshape(product, batch.size(), batch.size() + 2, sizes),
        Lists.concat(batch, Lists.concat(rows, columns)));
  }

  private Node matrices(Term term, List<Integer> batch, List<Integer> rows, List<Integer> columns) {
    return ir.reshape(
        arrange(term, Lists.concat(batch, Lists.concat(rows, columns))),
        batch.size(),
        term.labels.size(),
        List.of(Dim.product(term.sizes(rows)), Dim.product(term.sizes(columns))));
  }

  private Node arrange(Term term, List<Integer> order) {
    return ir.transpose(term.value, order.stream().map(term.labels::indexOf).toList());
  }
}

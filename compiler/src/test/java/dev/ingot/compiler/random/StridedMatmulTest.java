package dev.ingot.compiler.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * oneDNN accepts any strides for a product, and reads some of them wrongly. So this tries every
 * order of axes for each operand and for the result, dense and with a gap after each axis, there
 * and on the JIT kernel.
 */
class StridedMatmulTest {
  /** The batch axes, and then the rows, the depth and the columns. */
  static Stream<List<Integer>> sizes() {
    return Stream.of(
        List.of(5, 6, 7),
        List.of(3, 5, 6, 7),
        List.of(1, 5, 6, 7),
        List.of(2, 3, 5, 6, 7),
        List.of(1, 3, 5, 6, 7),
        List.of(3, 1, 5, 6, 7),
        List.of(2, 2, 2, 2, 2),
        List.of(2, 2, 2, 2),
        List.of(4, 2, 4, 2),
        List.of(3, 1, 4, 5),
        List.of(3, 4, 1, 5),
        List.of(3, 4, 5, 1),
        List.of(2, 3, 35, 20, 70));
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void agreesWithTheEvaluatorInEveryLayout(List<Integer> sizes) {
    assertThat(wrong(sizes)).isEmpty();
  }

  @AfterEach
  void allowJitKernels() {
    System.clearProperty(HostMachine.JIT_PROPERTY);
  }

  static List<String> wrong(List<Integer> sizes) {
    int rank = sizes.size() - 1;
    List<Integer> x = sizes.subList(0, rank);
    List<Integer> y = Lists.concat(sizes.subList(0, rank - 2), sizes.subList(rank - 1, rank + 1));
    List<String> inputs = new ArrayList<>(List.of("x: f32" + x, "y: f32" + y));
    List<String> outputs = new ArrayList<>();
    StringBuilder body = new StringBuilder();
    for (List<Integer> order : orders(rank)) {
      outputs.add("`result " + order + "`");
      body.append("`result %s` = matmul(x, y) |> transpose(_, perm=%s)\n".formatted(order, order));
      for (int gap = 0; gap < rank; gap++) {
        for (String side : List.of("x", "y")) {
          String name = side + " " + order + " gap " + gap;
          List<Integer> stored = new ArrayList<>(Lists.pick(side.equals("x") ? x : y, order));
          String view =
              "slice(`in %s`, axis=%d, start=1, size=%d)".formatted(name, gap, stored.get(gap));
          stored.set(gap, stored.get(gap) + 2);
          inputs.add("`in " + name + "`: f32" + stored);
          outputs.add("`" + name + "`");
          String operands = side.equals("x") ? view + ", y" : "x, " + view;
          body.append(
              "`%s` = matmul(%s, %s_perm=%s)\n"
                  .formatted(name, operands, side, Permutation.of(order).inverse().toList()));
        }
      }
    }
    String text =
        "graph g(%s) -> (%s) {\n%s}"
            .formatted(String.join(", ", inputs), String.join(", ", outputs), body);
    Graph graph = GraphParser.parse(text);
    Map<String, Tensor> given = SampleInputs.complete(graph, Map.of(), Bindings.NONE);
    Map<String, Tensor> expected = Evaluator.run(graph, given);
    Compilation compiled = Models.compile(text);
    List<String> wrong = new ArrayList<>();
    for (String jitKernels : List.of("true", "false")) {
      System.setProperty(HostMachine.JIT_PROPERTY, jitKernels);
      Models.run(compiled, given)
          .forEach(
              (name, actual) -> {
                if (Tolerance.standard().mismatch(expected.get(name), actual).isPresent()) {
                  wrong.add(name + ", JIT kernels: " + jitKernels);
                }
              });
    }
    return wrong;
  }

  private static List<List<Integer>> orders(int rank) {
    List<List<Integer>> orders = new ArrayList<>();
    for (List<Integer> shorter : rank == 1 ? List.of(List.<Integer>of()) : orders(rank - 1)) {
      for (int place = 0; place < rank; place++) {
        List<Integer> order = new ArrayList<>(shorter);
        order.add(place, rank - 1);
        orders.add(order);
      }
    }
    return orders;
  }
}

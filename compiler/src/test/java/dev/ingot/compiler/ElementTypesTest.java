package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each element type computes exactly what can be worked out on paper, evaluated and compiled. */
class ElementTypesTest {
  /** The model takes these as inputs, so that nothing is folded. */
  private static final String INPUTS =
      """
      d: f64[3] = [1700000000.25, 0.1, -1e300]
      m: f64[2, 2] = [[1, 1e-12], [0, 2]]
      f: f32[4] = [2049, 65520, 1e-7, -0.1]
      h: f16[2] = [0.1, -65504]
      big: u64[3] = [18446744073709551615, 9223372036854775808, 2]
      w: u32[2] = [4294967295, 3]
      s: i16[2] = [32767, -32768]
      t: u16[2] = [65535, 4]
      word: string[3] = ["b", "ü \\"x\\"", ""]
      """;

  private static final String CONSTANTS =
      """
      param keys: string[3] = ["a", "b", ""]
      param other: string[] = "*/ $S"
      param two: u64[] = 2
      param tiny: f64[] = 1e-12
      param close: f64[] = 1.00048828125001
      """;

  private static final List<String> CASES =
      """
      sub(d, floor(d))                  ; f64[3] = [0.25, 0.1, 0]
      softsign(d)                       ; f64[3] = [0.9999999994117648, 0.09090909090909091, -1]
      matmul(m, m)                      ; f64[2, 2] = [[1, 3e-12], [0, 4]]
      add(reduce_max(m, axes=[1]), tiny) ; f64[2, 1] = [[1.000000000001], [2.000000000001]]
      cum_sum(m, axis=1)                ; f64[2, 2] = [[1, 1.000000000001], [0, 2]]
      arg_sort(d, axis=0, size=3)       ; i64[3] = [2, 1, 0]
      cast(f, type="f16")               ; f16[4] = [2048, inf, 1.1920929e-7, -0.099975586]
      round_f16(f)                      ; f32[4] = [2048, inf, 1.1920929e-7, -0.099975586]
      cast(f, type="bf16")              ; bf16[4] = [2048, 65536, 1.0011718e-7, -0.100097656]
      cast(h, type="f64")               ; f64[2] = [0.0999755859375, -65504]
      cast(add(close, sub(m, m)), type="f16") ; f16[2, 2] = [[1.001, 1.001], [1.001, 1.001]]
      concat(h, h, axis=0)              ; f16[4] = [0.1, -65504, 0.1, -65504]
      div(big, two)                     ; u64[3] = [9223372036854775807, 4611686018427387904, 1]
      greater(big, two)                 ; bool[3] = [true, true, false]
      reduce_min(big, axes=[0])         ; u64[1] = [2]
      arg_sort(big, axis=0, size=3)     ; i64[3] = [2, 1, 0]
      shift_right(big, two)             ; u64[3] = [4611686018427387903, 2305843009213693952, 0]
      cast(big, type="f32")             ; f32[3] = [1.8446744e19, 9.223372e18, 2]
      mul(w, w)                         ; u32[2] = [1, 9]
      cast(w, type="f32")               ; f32[2] = [4294967296, 3]
      add(s, s)                         ; i16[2] = [-2, 0]
      cast(s, type="u16")               ; u16[2] = [32767, 32768]
      shift_right(t, t)                 ; u16[2] = [0, 0]
      reduce_max(t, axes=[0])           ; u16[1] = [65535]
      index_of(word, keys)              ; i64[3] = [1, 3, 2]
      where(equal(word, keys), other, word) ; string[3] = ["b", "ü \\"x\\"", "*/ $S"]
      pad(word, pads=[1, 0])            ; string[4] = ["", "b", "ü \\"x\\"", ""]
      """
          .lines()
          .toList();

  private static final Map<String, Tensor> GIVEN = new LinkedHashMap<>();
  private static Graph graph;
  private static Model model;

  @BeforeAll
  static void compile() {
    INPUTS
        .lines()
        .forEach(line -> GIVEN.put(line.split(":", 2)[0], literal(line.split(":", 2)[1])));
    StringBuilder body = new StringBuilder(CONSTANTS);
    for (int i = 0; i < CASES.size(); i++) {
      body.append("y%d = %s\n".formatted(i, CASES.get(i).split(";", 2)[0]));
    }
    graph =
        GraphParser.parse(
            "graph g(%s) -> (%s) { %s }"
                .formatted(
                    INPUTS
                        .lines()
                        .map(line -> line.split("=", 2)[0])
                        .collect(Collectors.joining(",")),
                    cases().mapToObj(i -> "y" + i).collect(Collectors.joining(",")),
                    body));
    model =
        Ingot.compile(GraphParser.parse(Printer.print(graph)), CompileOptions.defaults()).load();
  }

  @AfterAll
  static void close() {
    model.close();
  }

  static IntStream cases() {
    return IntStream.range(0, CASES.size());
  }

  @ParameterizedTest
  @MethodSource("cases")
  void computesExactly(int index) {
    Tensor expected = literal(CASES.get(index).split(";", 2)[1]);
    Tolerance exact = new Tolerance.Elementwise(0, 0);
    assertThat(exact.mismatch(expected, Evaluator.run(graph, GIVEN).get("y" + index)))
        .as("evaluated " + CASES.get(index))
        .isEmpty();
    assertThat(exact.mismatch(expected, model.run(GIVEN).get("y" + index)))
        .as("compiled " + CASES.get(index))
        .isEmpty();
  }

  @Test
  void writesIntoTheCallersTensors() {
    Map<String, Tensor> expected = model.run(GIVEN);
    Map<String, Tensor> outputs = new HashMap<>();
    expected.forEach((name, y) -> outputs.put(name, Tensor.zeros(y.elementType(), y.shape())));
    model.run(GIVEN, outputs);
    assertThat(outputs).isEqualTo(expected);
  }

  @Test
  void namesTheInputThatHasNull() {
    Map<String, Tensor> inputs = new HashMap<>(GIVEN);
    inputs.put("word", Tensor.of(new String[] {"a", null, "b"}, 3));
    assertThatThrownBy(() -> model.run(inputs))
        .hasMessage("input word: element 1 of string[3] is null");
  }

  @Test
  void carriesEachTypeThroughLoopsBranchesAndComputedSizes() {
    String text =
        """
        graph g(words: string[n], d: f64[n], h: f16[n]) -> (known, total, halves) {
          param keys: string[2] = ["a", "b"]
          param none: string[0] = []
          param rare: string[1] = ["rare"]
          param two: i64[] = 2
          param start: f64[] = 1e-12
          known: string[k], total: f64[] = loop i < n carry found: string[c] = none, sum: f64[] = start {
            word = gather(words, i, axis=0)
            next: string[1] = if less(index_of(word, keys), two) { yield reshape(word, shape=[1]) } else { yield rare }
            yield concat(found, next, axis=0), add(sum, gather(d, i, axis=0))
          }
          mask = less(index_of(words, keys), two)
          count = define_size(count_nonzero(mask), size=j)
          halves = gather(h, reshape(nonzero(mask, size=j), shape=[j]), axis=0)
        }
        """;
    try (Model flow = Models.compile(text).load()) {
      Map<String, Tensor> inputs =
          Map.of(
              "words", literal("string[3] = [\"b\", \"x\", \"a\"]"),
              "d", literal("f64[3] = [1, 0, 0]"),
              "h", literal("f16[3] = [0.5, 1, 2]"));

      assertThat(flow.run(inputs))
          .containsEntry("known", literal("string[3] = [\"b\", \"rare\", \"a\"]"))
          .containsEntry("total", literal("f64[] = 1.000000000001"))
          .containsEntry("halves", literal("f16[2] = [0.5, 2]"));
    }
  }

  @Test
  void refusesAnUnknownCategoryIfStrict() {
    String text =
        """
        graph g(city: string[2]) -> (y) {
          param keys: string[3] = ["Oslo", "Rome", "Oslo"]
          y = index_of(city, keys, strict=true)
        }
        """;
    try (Model encoder = Models.compile(text).load()) {
      Tensor known = Tensor.of(new String[] {"Rome", "Oslo"}, 2);
      Tensor unknown = Tensor.of(new String[] {"Rome", "Bern"}, 2);

      assertThat(encoder.run(Map.of("city", known)).get("y").toLongArray()).containsExactly(1, 0);
      assertThatThrownBy(() -> encoder.run(Map.of("city", unknown)))
          .hasMessageContaining("element 1 is none of the 3 categories that the model knows");
    }
  }

  @Test
  void listsAnyNumberOfClassesInTheGeneratedClass() throws ReflectiveOperationException {
    List<String> classes = IntStream.range(0, 3000).mapToObj(i -> i + ":\uD83D\uDE00").toList();
    String text =
        """
        graph g(x: f32[3000]) -> (best, scores) {
          param classes: string[3000] = ["%s"]
          best = gather(classes, arg_sort(x, axis=0, size=1, descending=true), axis=0)
          scores = name_classes(relu(x), classes)
        }
        """
            .formatted(String.join("\", \"", classes));
    Tensor x = Tensor.zeros(ElementType.F32, 3000);
    x.setDouble(2999, 1);
    try (Model labelled =
        Ingot.compile(GraphParser.parse(text), CompileOptions.defaults()).load()) {
      assertThat(labelled.getClass().getField("CLASSES").get(null)).isEqualTo(classes);
      assertThat(labelled.run(Map.of("x", x)).get("best").getString(0))
          .isEqualTo(classes.get(2999));
    }
  }

  private static Tensor literal(String declaration) {
    return GraphParser.parse("graph g() -> (y) { param y: " + declaration + " }")
        .outputs()
        .get(0)
        .load();
  }
}

package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.SequenceState;
import dev.ingot.runtime.StateSpec;
import dev.ingot.runtime.StateSpec.Update;
import dev.ingot.runtime.TimedStep;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SequenceStateTest {
  private static final String CACHE =
      """
      graph cache(ids: i64[n, s], before: f32[n, 2, p, 16]) -> (y, after) {
        param words: f32[50, 32] = glorot(seed=1)
        param head: f32[4096, 32] = glorot(seed=2)
        x = gather(words, ids, axis=0)
        q = transpose(reshape(tanh(x), shape=[n, s, 2, 16]), perm=[0, 2, 1, 3])
        after = concat(before, q, axis=2)
        mixed = reshape(transpose(attention(q, after, after), perm=[0, 2, 1, 3]), shape=[n, s, 32])
        y = linear(rms_norm(add(mixed, x)), head)
      }""";

  private static final String RECURRENT =
      """
      graph sums(x: f32[n, 2], h0: f32[n, 2], memo: f32[n, 2]) -> (y, hn, kept) {
        hn = add(h0, x)
        kept = add(memo, hn)
        y = mul(kept, 10)
      }""";

  private static final Compilation COMPILED =
      Ingot.compile("cache.ir", CACHE, CompileOptions.defaults());
  private static final LoadOptions ONE_THREAD = LoadOptions.defaults().withThreads(1);
  private static final Model MODEL = COMPILED.load(ONE_THREAD);

  @TempDir Path folder;

  @AfterAll
  static void close() {
    MODEL.close();
  }

  @Test
  void givesWhatPlainCallsGiveWhileTheCacheGrows() {
    assertFollowsPlainCalls(MODEL, 2, 3, 1, 1, 250, 1, 1, 1, 300, 1);
  }

  @Test
  void worksWithOffloadedWeights() throws IOException {
    try (Model model = COMPILED.load(offloading())) {
      assertFollowsPlainCalls(model, 1, 5, 1, 1, 1, 7, 1, 1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void plansNoStepAfterTheFirst(boolean offloaded) throws IOException {
    Path file = folder.resolve("calls.jfr");
    try (Model model = COMPILED.load(offloaded ? offloading() : ONE_THREAD);
        SequenceState sequence = model.newSequence();
        Recording recording = new Recording()) {
      sequence.runLast(ids(1, 5, 0), "y");
      sequence.runLast(ids(1, 1, 0), "y");
      recording.start();
      for (int step = 0; step < 270; step++) {
        sequence.runLast(ids(1, 1, step), "y");
      }
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .filteredOn(event -> event.getEventType().getName().equals("dev.ingot.Call"))
        .filteredOn(event -> event.getString("model").equals(MODEL.getClass().getName()))
        .hasSize(270)
        .noneMatch(event -> event.getBoolean("newPlan"));
  }

  @Test
  void appendsInPlaceWithoutCopyingThePast() {
    try (SequenceState sequence = MODEL.newSequence()) {
      sequence.run(ids(1, 200, 0));
      var steps = sequence.profile(ids(1, 1, 0)).stream().map(TimedStep::step).toList();
      assertThat(steps)
          .flatMap(PlanStep::reasons)
          .contains("state: appends in place, to the buffer that holds `before`")
          .noneMatch(reason -> reason.contains("`before` is copied"));
      assertThat(sequence.length()).isEqualTo(200);
    }
  }

  /** All of the output would take 4.9 MB. */
  @Test
  void computesOnlyTheLastPosition() {
    try (Model small = COMPILED.load(LoadOptions.defaults().withMemoryLimit(2 << 20));
        SequenceState last = small.newSequence();
        SequenceState all = MODEL.newSequence()) {
      assertThatThrownBy(() -> last.run(ids(1, 300, 0))).hasMessageContaining("memory limit");
      Tensor row = last.runLast(ids(1, 300, 0), "y");
      assertThat(row.shape()).containsExactly(1, 1, 4096);
      assertClose(row, all.run(ids(1, 300, 0)).get("y").range(299 * 4096, 4096));
    }
  }

  @Test
  void doesBothInTheBranchesOfAMergedDecoder() {
    String merged =
        """
        graph merged(x: f32[1, s, 8], past: f32[1, p, 8], cached: bool[]) -> (y, present) {
          param head: f32[4096, 8] = glorot(seed=1)
          y: f32[1, s, 4096], present: f32[1, t, 8] = if cached {
            longer = concat(past, x, axis=1)
            yield linear(add(x, reduce_max(longer, axes=[1])), head), longer
          } else {
            yield linear(x, head), relu(x)
          }
        }""";
    Tensor x = Tensor.zeros(ElementType.F32, 1, 300, 8);
    Map<String, Tensor> first = Map.of("x", x, "cached", Tensor.of(new boolean[] {false}));
    Map<String, Tensor> next = Map.of("x", x, "cached", Tensor.of(new boolean[] {true}));
    try (Model model =
            Ingot.compile("merged.ir", merged, CompileOptions.defaults())
                .load(ONE_THREAD.withMemoryLimit(2 << 20));
        SequenceState sequence = model.newSequence()) {
      assertThatThrownBy(() -> sequence.run(first)).hasMessageContaining("memory limit");
      assertThat(sequence.runLast(first, "y").shape()).containsExactly(1, 1, 4096);
      assertThat(sequence.runLast(next, "y").shape()).containsExactly(1, 1, 4096);
      assertThat(sequence.length()).isEqualTo(600);
      Tensor one = x.range(0, 8).reshape(1, 1, 8);
      assertThat(sequence.profile(Map.of("x", one, "cached", next.get("cached"))))
          .flatMap(timed -> timed.step().reasons())
          .anyMatch(reason -> reason.startsWith("state: appends in place"));
    }
  }

  @Test
  void takesTheLastPositionOfEachInABatch() {
    try (SequenceState last = MODEL.newSequence();
        SequenceState all = MODEL.newSequence()) {
      Tensor rows = last.runLast(ids(2, 3, 0), "y");
      assertThat(rows.shape()).containsExactly(2, 1, 4096);
      assertClose(rows.range(4096, 4096), all.run(ids(2, 3, 0)).get("y").range(5 * 4096, 4096));
    }
  }

  @Test
  void goesOnFromAnEarlierLengthOrAnotherSequence() {
    try (SequenceState sequence = MODEL.newSequence();
        SequenceState fork = MODEL.newSequence()) {
      sequence.run(ids(1, 10, 0));
      fork.set("before", sequence.get("before"));
      sequence.run(ids(1, 280, 1));
      sequence.truncate(10);
      assertThat(sequence.run(ids(1, 1, 2))).isEqualTo(fork.run(ids(1, 1, 2)));
      assertThatThrownBy(() -> sequence.truncate(12))
          .hasMessage("a sequence of length 11 cannot be cut back to 12");
      sequence.truncate(0);
      assertThat(sequence.run(ids(3, 2, 0)).get("y").shape()).containsExactly(3, 2, 4096);
    }
  }

  @Test
  void losesNothingToACallThatFails() {
    SequenceState sequence = MODEL.newSequence();
    sequence.run(ids(1, 255, 0));
    Tensor cache = sequence.get("before");
    assertThatThrownBy(() -> sequence.run(Map.of("ids", Tensor.of(new long[] {1, 50}, 1, 2))))
        .isInstanceOf(RefusedValueException.class);
    assertThatThrownBy(() -> sequence.run(ids(2, 1, 0))).hasMessageContaining("while n is 2");
    assertThatThrownBy(() -> sequence.run(Map.of("before", cache)))
        .hasMessageStartingWith("input before: the sequence holds it");
    assertThat(sequence.get("before")).isEqualTo(cache);
    sequence.close();
    assertThatThrownBy(() -> sequence.run(ids(1, 1, 0))).hasMessage("the sequence is closed");
  }

  @Test
  void keepsACacheOfHalvesInPlaceAsFloats() {
    String halves =
        """
        graph halves(x: f32[2, s], past: f16[2, p]) -> (y, present) {
          all = concat(cast(past, type="f32"), x, axis=1)
          present = cast(all, type="f16")
          y = reduce_sum(all, axes=[1])
        }""";
    try (Model model = Ingot.compile("halves.ir", halves, CompileOptions.defaults()).load();
        SequenceState sequence = model.newSequence()) {
      sequence.run(Map.of("x", Tensor.of(new float[] {1, 2, 3, 4}, 2, 2)));
      sequence.truncate(1);
      Tensor cache = sequence.get("past");
      assertThat(cache.elementType()).isEqualTo(ElementType.F16);
      assertThat(cache.toFloatArray()).containsExactly(1, 3);
      sequence.set("past", cache);
      Map<String, Tensor> x = Map.of("x", Tensor.of(new float[] {10, 20}, 2, 1));
      assertThat(sequence.run(x).get("y").toFloatArray()).containsExactly(11, 23);
      assertThat(sequence.profile(x)).noneMatch(timed -> timed.step().result().contains("f16"));
    }
  }

  @Test
  void generatesATypedHandle() throws ReflectiveOperationException {
    assertThat(MODEL.states()).containsExactly(new StateSpec("before", "after", Update.APPEND, 2));
    try (SequenceState typed = MODEL.newSequence();
        SequenceState named = MODEL.newSequence()) {
      var run = typed.getClass().getMethod("run", Tensor.class);
      assertThat(run.invoke(typed, ids(1, 3, 0).get("ids")))
          .isEqualTo(named.run(ids(1, 3, 0)).get("y"));
    }
  }

  @Test
  void carriesRecurrentStateThatIsNamedSoOrDeclared() {
    try (Model model = Ingot.compile("sums.ir", RECURRENT, CompileOptions.defaults()).load();
        SequenceState sequence = model.newSequence(Map.of("memo", "kept"))) {
      assertThat(model.states())
          .containsExactly(new StateSpec("h0", "hn", Update.REPLACE, StateSpec.NO_AXIS));
      Map<String, Tensor> x = Map.of("x", Tensor.of(new float[] {1, 2}, 1, 2));
      assertThat(sequence.run(x).get("y").toFloatArray()).containsExactly(10, 20);
      assertThat(sequence.run(x).get("y").toFloatArray()).containsExactly(30, 60);
      assertThatThrownBy(() -> sequence.truncate(1)).hasMessageEndingWith("each call replaces h0");
      sequence.truncate(0);
      assertThat(sequence.run(x)).containsOnlyKeys("y");
      assertThat(sequence.get("memo").toFloatArray()).containsExactly(1, 2);
    }
  }

  private LoadOptions offloading() throws IOException {
    Path settings = folder.resolve("offload.json");
    Files.writeString(
        settings,
        """
        {"offload_param": {"device": "nvme", "nvme_path": "%s", "buffer_size": 32768, "max_in_cpu": 0}}"""
            .formatted(folder.toString().replace('\\', '/')));
    CompileOptions options = CompileOptions.defaults().withOffload(settings);
    Offload offload = Ingot.compile("cache.ir", CACHE, options).offload().orElseThrow();
    return ONE_THREAD.withOffload(offload);
  }

  private static void assertFollowsPlainCalls(Model model, int batch, int... lengths) {
    Tensor past = Tensor.zeros(ElementType.F32, batch, 2, 0, 16);
    try (SequenceState sequence = model.newSequence()) {
      for (int length : lengths) {
        Map<String, Tensor> ids = ids(batch, length, (int) past.size(2));
        Map<String, Tensor> plain = MODEL.run(Map.of("ids", ids.get("ids"), "before", past));
        past = plain.get("after");
        Tensor y = plain.get("y");
        assertClose(
            sequence.runLast(ids, "y").range((batch - 1) * 4096, 4096),
            y.range(y.elementCount() - 4096, 4096));
        assertClose(sequence.get("before"), past);
      }
    }
  }

  private static void assertClose(Tensor actual, Tensor expected) {
    assertThat(actual.toFloatArray())
        .containsExactly(expected.toFloatArray(), Offset.offset(1e-5f));
  }

  private static Map<String, Tensor> ids(int batch, int length, int seed) {
    long[] ids = LongStream.range(0, (long) batch * length).map(i -> (7 * i + seed) % 50).toArray();
    return Map.of("ids", Tensor.of(ids, batch, length));
  }
}

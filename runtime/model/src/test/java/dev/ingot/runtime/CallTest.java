package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Calls into the caller's tensors, and what calls allocate. */
class CallTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final int CALLS = 100;

  private final CompletableFuture<Thread> worker = new CompletableFuture<>();
  private final Model model =
      new ModelLoader(
              null, ModelLoader.weights(List.of(Tensor.of(new float[] {1, 0, 0, 1, 1, 1}, 3, 2))))
          .load(
              Model.VERSION,
              List.of(TensorSpec.of("x", F32, Axis.named("n"), Axis.fixed(2))),
              2,
              LoadOptions.defaults(),
              this::record);

  private void record(ProgramBuilder k) {
    worker.complete(Thread.currentThread());
    Value x = k.input(0);
    Value w = k.weight("w", F32, WeightFormat.HEADER_BYTES, 3, 2);
    k.output(k.linear(x, w, null).then(Binary.MAX, k.scalar(2)).as("y0"));
    k.output(x);
  }

  @AfterEach
  void close() {
    model.close();
  }

  private static Tensor x() {
    return Tensor.of(new float[] {1, 3}, 1, 2);
  }

  private static Tensor over(ByteBuffer bytes, int first, int count) {
    return Tensor.wrap(F32, bytes.slice(4 * first, 4 * count).order(bytes.order()), 1, count);
  }

  static Stream<ByteBuffer> buffers() {
    return Stream.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)
        .flatMap(
            order ->
                Stream.of(ByteBuffer.allocate(36), ByteBuffer.allocateDirect(36))
                    .map(bytes -> bytes.order(order)));
  }

  @ParameterizedTest
  @MethodSource("buffers")
  void writesIntoNeighbouringPartsOfOneBuffer(ByteBuffer bytes) {
    x().copyTo(over(bytes, 4, 2));
    model.run(
        Map.of("x", over(bytes, 4, 2)), Map.of("y0", over(bytes, 1, 3), "y1", over(bytes, 6, 2)));
    assertThat(over(bytes, 0, 9).toFloatArray()).containsExactly(0, 2, 3, 4, 1, 3, 1, 3, 0);
  }

  @ParameterizedTest
  @MethodSource("buffers")
  void refusesOverlappingPartsOfOneBuffer(ByteBuffer bytes) {
    Map<String, Tensor> outputs = Map.of("y0", over(bytes, 1, 3), "y1", over(bytes, 3, 2));
    assertThatThrownBy(() -> model.run(Map.of("x", x()), outputs))
        .hasMessage("output y1: shares memory with output y0");
    assertThatThrownBy(() -> model.run(Map.of("x", over(bytes, 0, 2)), outputs))
        .hasMessage("output y0: shares memory with input x");
    assertThat(over(bytes, 0, 9).toFloatArray()).containsOnly(0);
  }

  static Stream<Arguments> badOutputs() {
    Tensor y0 = Tensor.zeros(F32, 1, 3);
    Tensor y1 = Tensor.zeros(F32, 1, 2);
    return Stream.of(
        Arguments.of(
            Map.of("y0", y0, "y1", Tensor.zeros(F32, 2, 1)),
            "output y1: expected f32[1, 2] for these inputs, but got f32[2, 1]"),
        Arguments.of(
            Map.of("y0", y0, "y1", Tensor.zeros(I64, 1, 2)),
            "output y1: expected f32[1, 2] for these inputs, but got i64[1, 2]"),
        Arguments.of(
            Map.of("y0", y0, "y1", over(ByteBuffer.allocate(8).asReadOnlyBuffer(), 0, 2)),
            "output y1: the tensor is read-only"),
        Arguments.of(
            Map.of("y0", y0, "y1", y0.range(1, 2).reshape(1, 2)),
            "output y1: shares memory with output y0"),
        Arguments.of(Map.of("y0", y0), "output y1: expected f32[], but it is missing"),
        Arguments.of(
            Map.of("y0", y0, "y1", y1, "z", y1), "there is no output z: the outputs are [y0, y1]"));
  }

  @ParameterizedTest
  @MethodSource("badOutputs")
  void refusesBadOutputBeforeItWritesAny(Map<String, Tensor> outputs, String message) {
    assertThatThrownBy(() -> model.run(Map.of("x", x()), outputs))
        .isInstanceOf(IngotException.class)
        .hasMessage(message);
    assertThat(model.run(Map.of("x", x())).get("y0").toFloatArray()).containsExactly(2, 3, 4);
    assertThat(outputs.get("y0").toFloatArray()).containsOnly(0);
  }

  @Test
  void tellsTheShapesOfItsOutputs() {
    Map<String, long[]> shapes = model.outputShapes(Map.of("x", Tensor.zeros(F32, 5, 2)));
    assertThat(shapes.keySet()).containsExactly("y0", "y1");
    assertThat(shapes.values()).containsExactly(new long[] {5, 3}, new long[] {5, 2});
  }

  @Test
  void allocatesNothingForKnownShapesWhileOtherCallersCompete() throws InterruptedException {
    Runnable one = callInto(1);
    Runnable several = callInto(7);
    CompletableFuture<Void> measured = new CompletableFuture<>();
    Runnable other = callInto(2);
    Thread rival =
        new Thread(
            () -> {
              while (!measured.isDone()) {
                other.run();
              }
            });
    rival.start();
    try {
      assertThat(
              allocated(
                  () -> {
                    one.run();
                    several.run();
                  }))
          .isZero();
    } finally {
      measured.complete(null);
      rival.join();
    }
  }

  @Test
  void allocatesOnlyTheResultsOfATypedRun() {
    Tensor x = x();
    Tensor[] results = new Tensor[2];
    long ofCalls =
        allocated(
            () -> {
              try (Call call = model.begin()) {
                call.input(0, x);
                call.run();
                results[0] = call.result(0);
                results[1] = call.result(1);
              }
            });
    long[][] shapes = {results[0].shape(), results[1].shape()};
    long ofResults =
        allocated(
            () -> {
              results[0] = Tensor.zeros(F32, shapes[0]);
              results[1] = Tensor.zeros(F32, shapes[1]);
            });
    assertThat(ofCalls).isPositive().isEqualTo(ofResults);
  }

  private Runnable callInto(int rows) {
    Map<String, Tensor> inputs = Map.of("x", Tensor.zeros(F32, rows, 2));
    Map<String, Tensor> outputs =
        Map.of(
            "y0", Tensor.zeros(F32, rows, 3),
            "y1", Tensor.wrap(F32, ByteBuffer.allocateDirect(8 * rows), rows, 2));
    return () -> model.run(inputs, outputs);
  }

  /**
   * Returns the bytes that this thread and the worker allocate in {@link #CALLS} calls. The least
   * of a few rounds leaves out what the JVM allocates once, as it links and compiles the code. The
   * module's tests run without escape analysis, which could hide an allocation.
   */
  private long allocated(Runnable call) {
    call.run();
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 5; round++) {
      long onWorker = -THREADS.getThreadAllocatedBytes(worker.join().getId());
      long here = -THREADS.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < CALLS; i++) {
        call.run();
      }
      here += THREADS.getCurrentThreadAllocatedBytes();
      onWorker += THREADS.getThreadAllocatedBytes(worker.join().getId());
      least = Math.min(least, here + onWorker);
    }
    return least;
  }
}

package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Records a program from a seed and checks it against the {@link Oracle}. Operands are cut from one
 * pool of random elements for each type, which is both an input and a weight.
 */
final class Script {
  private static final List<ElementType> TYPES =
      List.of(
          ElementType.F32,
          ElementType.I64,
          ElementType.I32,
          ElementType.I8,
          ElementType.U8,
          ElementType.BOOL);
  private static final int POOL_SIZE = 1 << 17;
  private static final List<Tensor> POOLS = TYPES.stream().map(Script::pool).toList();
  private static final byte[] WEIGHTS = ModelLoader.weights(POOLS);

  final ProgramBuilder k;
  private final Random random;
  private int names;

  private Script(ProgramBuilder k, long seed) {
    this.k = k;
    this.random = new Random(seed * 0x9e3779b97f4a7c15L);
  }

  static Run check(long seed, Consumer<Script> body) {
    Run run = runAsModel(seed, body);
    compare("seed " + seed, new Oracle(POOLS, WEIGHTS).outputs(run.program()), run);
    return run;
  }

  /** Checks one program on each of {@code machines}. */
  static List<Run> check(long seed, List<Machine> machines, Consumer<Script> body) {
    Program program = Machine.record(POOLS, k -> body.accept(new Script(k, seed)));
    List<Tensor> expected = new Oracle(POOLS, WEIGHTS).outputs(program);
    List<Run> runs = new ArrayList<>();
    for (Machine machine : machines) {
      Run run = machine.run(program, POOLS, WEIGHTS);
      compare("seed " + seed + " on " + machine, expected, run);
      runs.add(run);
    }
    return runs;
  }

  /** Checks a family of programs as models, with JIT kernels and without, and offloaded. */
  static void checkMany(int count, Consumer<Script> body) {
    for (long seed : seeds(count)) {
      Run run = runAsModel(seed, body);
      List<Tensor> expected = new Oracle(POOLS, WEIGHTS).outputs(run.program());
      compare("seed " + seed, expected, run);
      compareOffloaded(seed, 0, expected, body);
      System.setProperty(HostMachine.JIT_PROPERTY, "false");
      try {
        compareOffloaded(seed, 1, expected, body);
        compare(
            "seed " + seed + " without JIT kernels",
            expected,
            runAsModel(seed, seed % 3 == 0 ? body.andThen(Script::favourBlocks) : body));
      } finally {
        System.clearProperty(HostMachine.JIT_PROPERTY);
      }
    }
  }

  /** Streams the weights through tiny buffers, for some seeds, or in a long run for all. */
  private static void compareOffloaded(
      long seed, int turn, List<Tensor> expected, Consumer<Script> body) {
    if (seed % 16 != turn && Integer.getInteger("ingot.fuzz") == null) {
      return;
    }
    Random random = new Random(seed * 0x9e3779b97f4a7c15L);
    ParameterOffload offload =
        ParameterOffload.toDisk(Path.of(System.getProperty("java.io.tmpdir")))
            .withMaxInCpu(random.nextInt(2) * 40)
            .withBufferCount(1 + random.nextInt(4))
            .withBufferSize(1L << random.nextInt(12));
    LoadOptions options = LoadOptions.defaults().withThreads(2).withOffload(Offload.of(offload));
    Run run = Run.of(POOLS, WEIGHTS, options, k -> body.accept(new Script(k, seed)));
    compare("seed " + seed + " with " + offload, expected, run);
  }

  /** Returns so many seeds, times the property {@code ingot.fuzz}. */
  static long[] seeds(int count) {
    return LongStream.range(0, (long) count * Integer.getInteger("ingot.fuzz", 1)).toArray();
  }

  private static Run runAsModel(long seed, Consumer<Script> body) {
    // oneDNN divides the work, and so picks its code, by the number of threads.
    int threads = new int[] {2, 1, 7, 3, 16}[(int) (seed % 5)];
    return Run.of(POOLS, WEIGHTS, threads, k -> body.accept(new Script(k, seed)));
  }

  private static void compare(String label, List<Tensor> expected, Run run) {
    for (int i = 0; i < expected.size(); i++) {
      assertThat(Tolerance.standard().mismatch(expected.get(i), run.results().get(i)))
          .as("%s, output %d of %s, run as %s", label, i, run.program().nodes(), run.steps())
          .isEmpty();
    }
  }

  /** Adds depthwise layers that nothing reads, so that the whole plan keeps channels in blocks. */
  void favourBlocks() {
    Value x =
        k.conv(
                input(ElementType.F32, 1, 1, 64, 64),
                weight(ElementType.F32, 32, 1, 1, 1),
                null,
                WindowGeometry.of(2),
                1)
            .as(name());
    for (int i = 0; i < 16; i++) {
      x =
          k.conv(
                  x,
                  weight(ElementType.F32, 32, 1, 3, 3),
                  null,
                  WindowGeometry.of(2).pads(1, 1, 1, 1),
                  32)
              .as(name());
    }
  }

  private static Tensor pool(ElementType type) {
    RandomTensors random = new RandomTensors(type.name().hashCode());
    if (type == ElementType.F32) {
      return random.uniform(-1, 1, POOL_SIZE);
    }
    if (type.bytes() == 1) {
      return random.next(type, POOL_SIZE);
    }
    Tensor small = Tensor.zeros(type, POOL_SIZE);
    Tensor values = random.uniform(-3, 3, POOL_SIZE);
    IntStream.range(0, POOL_SIZE).forEach(i -> small.setDouble(i, values.getDouble(i)));
    return small;
  }

  int between(int low, int high) {
    return low + random.nextInt(high - low + 1);
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  long[] sizes(int rank, int low, int high) {
    return LongStream.generate(() -> between(low, high)).limit(rank).toArray();
  }

  /** Returns a shape of a few thousand elements at most, some of whose axes have size 1. */
  Dims shape(int rank) {
    int longest = new int[] {1, 300, 50, 18, 9, 5, 4, 3, 3}[rank];
    return Dims.generate(rank, axis -> chance(0.2) ? 1 : between(2, longest));
  }

  int[] permutation(int rank) {
    List<Integer> axes = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
    Collections.shuffle(axes, random);
    return axes.stream().mapToInt(axis -> axis).toArray();
  }

  String name() {
    return "n" + names++;
  }

  Value input(ElementType type, long... shape) {
    int count = (int) Dims.of(shape).product();
    return k.input(TYPES.indexOf(type))
        .sliced(0, between(0, POOL_SIZE - count - 1), count, 1)
        .reshaped(shape);
  }

  Value weight(ElementType type, long... shape) {
    long slots = (POOL_SIZE - Dims.of(shape).product()) * type.bytes() / 64;
    return k.weight(
        "w",
        type,
        ModelLoader.offset(POOLS, TYPES.indexOf(type)) + 64L * between(0, (int) slots),
        shape);
  }

  Value floats(Dims shape) {
    return any(ElementType.F32, shape);
  }

  /** Returns an input, a weight, an intermediate result or some view of one. */
  Value any(ElementType type, Dims shape) {
    int rank = shape.rank();
    int axis = rank == 0 ? 0 : random.nextInt(rank);
    switch (shape.product() > POOL_SIZE / 8 || rank == 0 ? random.nextInt(3) : random.nextInt(8)) {
      case 0:
        return input(type, shape.toArray());
      case 1:
        return weight(type, shape.toArray());
      case 2:
        return computed(input(type, shape.toArray()));
      case 3, 4:
        Permutation order =
            rank > 2 && chance(0.5)
                ? Permutation.channelsLast(rank)
                : Permutation.of(permutation(rank));
        return any(type, shape.permuted(order))
            .transposed(IntStream.range(0, rank).map(order.inverse()::get).toArray());
      case 5:
        int step = oneOf(1, 1, 2, -1);
        long count = shape.get(axis);
        return any(type, shape.with(axis, count * Math.abs(step) + 1))
            .sliced(axis, step < 0 ? count : 1, count, step);
      case 6:
        return any(type, shape.with(axis, 1)).expanded(shape.toArray());
      default:
        return type == ElementType.F32 && rank >= 3 && rank <= 5 && shape.product() > 0
            ? convolved(shape)
            : computed(any(type, shape));
    }
  }

  /** Returns a value that a convolution has left in the format that it prefers. */
  Value convolved(Dims shape) {
    Value w = weight(ElementType.F32, Dims.filled(shape.rank(), 1).with(0, shape.get(1)).toArray());
    return k.conv(
            input(ElementType.F32, shape.toArray()),
            w,
            null,
            WindowGeometry.of(shape.rank() - 2),
            (int) shape.get(1))
        .as(name());
  }

  /** Attends without a mask, or with one of {@code mask}'s shape that is added or selects. */
  KernelBuilder attention(Value query, Value key, Value value, Dims mask) {
    return chance(0.4)
        ? k.attention(
            query, key, value, any(ElementType.BOOL, mask), 0.7f, oneOf(-Float.MAX_VALUE, -2f))
        : k.attention(query, key, value, chance(0.7) ? floats(mask) : null, 0.7f);
  }

  /** Attends with grouped heads, a band, and padding at both ends that may hide every key. */
  Value decoderAttention() {
    Dims heads = Dims.of(between(1, 2), between(1, 3));
    long queries = oneOf(1, 1, between(2, 5), between(6, 70));
    long keys = Math.max(1, queries + between(-2, oneOf(4, queries == 1 ? 250 : 90)));
    Dims grouped = heads.with(1, heads.get(1) * between(1, queries == 1 ? 20 : 2));
    long depth = oneOf(16, between(1, 12));
    long width = between(1, queries == 1 ? 70 : 12);
    boolean causal = chance(0.6);
    int window = causal && chance(0.5) ? 0 : between(1, 30);
    OpCall call =
        OpCall.of(Matmul.ATTENTION)
            .with(Matmul.SCALE, 0.4f)
            .with(Matmul.FILL, oneOf(Float.NEGATIVE_INFINITY, -Float.MAX_VALUE, -3f))
            .with(Scoring.SOFTCAP, oneOf(0f, 0f, 1.5f))
            .with(Scoring.CAUSAL, causal)
            .with(Scoring.WINDOW, window)
            .with(Scoring.NAN_TO_ZERO, chance(0.5));
    Value query = floats(grouped.append(queries, depth));
    Value key = floats(heads.append(keys, depth));
    Value value = floats(heads.append(keys, width));
    Dims mask = Dims.of(heads.get(0), oneOf(1L, grouped.get(1)), oneOf(1L, 1L, queries), keys);
    return k.call(call, query, key, value, chance(0.2) ? null : padding(mask)).as(name());
  }

  private Value padding(Dims shape) {
    int keys = (int) shape.fromEnd(1);
    int first = between(0, keys / 2);
    int end = between(first, keys);
    long[] real = LongStream.range(0, keys).map(key -> key >= first && key < end ? 1 : 0).toArray();
    Value shown =
        k.call(Binary.GREATER, floats(shape), k.scalar(-0.8f))
            .then(Binary.AND, k.integers(ElementType.BOOL, real))
            .as(name());
    Value hidden = k.scalar(oneOf(Float.NEGATIVE_INFINITY, -Float.MAX_VALUE));
    return chance(0.5) ? shown : k.call(Conversion.WHERE, shown, floats(shape), hidden).as(name());
  }

  Value rotary() {
    Dims rows = Dims.of(sizes(between(0, 3), 1, 5));
    long rotated = 2L * between(1, 40);
    Dims angles = Dims.generate(rows.rank(), axis -> oneOf(1L, rows.get(axis))).append(rotated);
    OpCall call = OpCall.of(Rotary.ROTARY).with(Rotary.INTERLEAVED, chance(0.5));
    Value x = floats(rows.append(rotated + oneOf(0, between(1, 20))));
    return k.call(call, x, floats(angles), floats(angles)).as(name());
  }

  private Value computed(Value x) {
    return k.unary(x.elementType() == ElementType.BOOL ? Unary.NOT : Unary.NEG, x).as(name());
  }

  /** Returns a shape that broadcasts into {@code shape}, most often one that oneDNN fuses. */
  Dims broadcastInto(Dims shape) {
    int kept = oneOf(1, shape.rank() - 1);
    Dims smaller =
        switch (random.nextInt(5)) {
          case 0 -> Dims.filled(shape.rank(), 1);
          case 1 -> Dims.generate(shape.rank(), axis -> axis == kept ? shape.get(axis) : 1);
          case 2 -> Dims.generate(shape.rank(), axis -> chance(0.5) ? shape.get(axis) : 1);
          default -> shape;
        };
    return smaller.rank() > 0 && smaller.get(0) == 1 && chance(0.5) ? smaller.from(1) : smaller;
  }

  /** Adds a few smooth post-ops to a kernel on floats whose result has {@code shape}. */
  Value finish(KernelBuilder kernel, Dims shape) {
    Dims running = shape;
    for (int i = between(0, 4); i > 0; i--) {
      switch (random.nextInt(9)) {
        case 0 ->
            kernel.then(
                oneOf(
                    Unary.RELU,
                    Unary.TANH,
                    Unary.HARDSWISH,
                    Unary.GELU,
                    Unary.SILU,
                    Unary.SIGMOID,
                    Unary.SIN));
        case 1 -> kernel.then(Unary.CLIP, -0.5f, 0.75f);
        case 2 -> kernel.then(Binary.ADD, floats(running));
        case 3 ->
            kernel.then(Binary.DIV, k.unary(Unary.EXP, floats(broadcastInto(running))).as(name()));
        case 4 ->
            kernel
                .then(Unary.ABS)
                .then(Binary.ADD, k.scalar(1))
                .thenReversed(Binary.DIV, floats(broadcastInto(running)));
        case 5 ->
            kernel.thenReversed(
                oneOf(Binary.ADD, Binary.SUB, Binary.MUL), floats(broadcastInto(running)));
        case 6 -> {
          int[] order = permutation(running.rank());
          kernel.thenTransposed(order);
          running = running.permuted(Permutation.of(order));
        }
        default ->
            kernel.then(
                oneOf(
                    Binary.ADD,
                    Binary.SUB,
                    Binary.MUL,
                    Binary.MUL,
                    Binary.MAX,
                    Binary.PRELU,
                    Binary.GATE),
                floats(broadcastInto(running)));
      }
    }
    return kernel.as(name());
  }
}

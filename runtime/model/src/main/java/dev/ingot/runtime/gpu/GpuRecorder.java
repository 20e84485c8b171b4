package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jetbrains.annotations.ApiStatus;

/**
 * Takes down the commands of a GPU model for one set of input shapes. Values and buffers go by
 * name, so any statement can stand in any method.
 *
 * <pre>{@code
 * k.upload("x.cuda", "x");
 * k.launch("relu_1", "y").reads("x.cuda").writes("y.cuda", F32, 8).over(1, 256, 0);
 * k.download("y", "y.cuda", F32, 8);
 * k.output("y");
 * }</pre>
 */
@UsedByGeneratedCode
public final class GpuRecorder {
  /** Kernels count in 32 bits, and may step a little past the end of what they count. */
  private static final long MAX_ELEMENTS = Integer.MAX_VALUE - (1 << 16);

  private final CallTypes call;
  private final List<Command> commands = new ArrayList<>();
  private final Map<String, ValueType> types = new HashMap<>();
  private final List<String> blanks = new ArrayList<>();
  private final List<String> outputs = new ArrayList<>();
  private final List<Explanation> explanations = new ArrayList<>();

  private final Map<String, Long> definedSizes = new HashMap<>();
  private final Map<String, InPlaceCache> caches = new HashMap<>();
  private final Map<String, String> refusals = new HashMap<>();
  private final Map<Integer, Integer> growing;

  private GpuRecorder(CallTypes call, Map<Integer, Integer> growing) {
    this.call = call;
    this.growing = growing;
    for (int i = 0; i < call.names().size(); i++) {
      types.put(call.names().get(i), call.inputs().get(i));
    }
  }

  /** Runs a {@code body} that has neither inputs nor outputs, such as {@code init}. */
  @ApiStatus.Internal
  public static GpuProgram record(Consumer<GpuRecorder> body) {
    return record(new CallTypes(List.of(), List.of(), List.of()), Map.of(), body);
  }

  /**
   * Runs {@code body} for one call.
   *
   * @param growing for each input that may be appended to in place, the axis along which it grows
   */
  @ApiStatus.Internal
  public static GpuProgram record(
      CallTypes call, Map<Integer, Integer> growing, Consumer<GpuRecorder> body) {
    GpuRecorder k = new GpuRecorder(call, growing);
    body.accept(k);
    return new GpuProgram(
        k.commands,
        k.types,
        call.names(),
        k.blanks,
        k.outputs,
        k.explanations,
        k.caches,
        k.refusals);
  }

  public long size(int input, int axis) {
    return call.inputs().get(input).shape().get(axis);
  }

  /** Returns a size that {@link #append} or {@link #positions} has defined. */
  public long size(String name) {
    return Objects.requireNonNull(definedSizes.get(name), name);
  }

  /**
   * Defines a size as the positions of an output, along the axis before its last. That is 1 for a
   * call that wants only the last position.
   */
  public void positions(int output, String name) {
    definedSizes.put(name, call.outputs().get(output).shape().fromEnd(2));
  }

  /**
   * Declares that the call appends to an input, which may then stay on the GPU.
   *
   * @param length the positions along {@code axis} afterwards
   * @param type that of the elements in the result's buffer
   * @param names the input's buffer, the result's buffer and the output
   * @param sizes the names of three sizes that this defines: the positions that the result's buffer
   *     holds already, those that it has room for, and those that go to the host
   */
  public void append(
      int input, int axis, long length, ElementType type, List<String> names, List<String> sizes) {
    boolean inPlace = growing.getOrDefault(input, -1) == axis;
    long room = inPlace ? InPlaceCache.capacityFor(length) : length;
    definedSizes.put(sizes.get(0), inPlace ? size(input, axis) : 0);
    definedSizes.put(sizes.get(1), room);
    definedSizes.put(sizes.get(2), inPlace ? 0 : length);
    if (inPlace) {
      String past = call.names().get(input);
      narrow(type(past).shape().with(axis, room).product(), past);
      InPlaceCache cache = new InPlaceCache(input, type, room);
      caches.put(past, cache);
      names.forEach(name -> caches.put(name, cache));
    }
  }

  /** Gives the message with which the kernel of {@code node} fails a call. */
  public void refusal(String node, String message) {
    refusals.put(node, message);
  }

  /** Makes a buffer of the parameter that lies {@code offset} bytes into the weights. */
  public void load(String buffer, ElementType type, long offset, long count) {
    declare(buffer, type, count);
    commands.add(new Command.Load(buffer, offset, count * type.bytes()));
  }

  /** Frees a buffer of {@code init} that no call reads. */
  public void release(String buffer) {
    commands.add(new Command.Release(buffer));
  }

  public void upload(String buffer, String value) {
    ValueType type = type(value);
    declare(buffer, type.element(), type.shape().product());
    commands.add(new Command.Upload(buffer, value));
  }

  public void download(String value, String buffer, ElementType type, long... shape) {
    types.put(value, new ValueType(type, Dims.of(shape)));
    commands.add(new Command.Download(value, buffer));
  }

  /** Names an empty {@code u8[size, 0]}, from which a program on the host can read the size. */
  public void blank(String value, long size) {
    types.put(value, new ValueType(ElementType.U8, Dims.of(size, 0)));
    blanks.add(value);
  }

  /** Runs the kernels of {@code body} on the processor, and names its outputs. */
  public void onHost(Consumer<Recorder> body, List<String> operands, List<String> results) {
    Map<String, ValueType> operandTypes = new LinkedHashMap<>();
    operands.forEach(operand -> operandTypes.put(operand, type(operand)));
    Program program = Recorder.record(operandTypes, body);
    for (int i = 0; i < results.size(); i++) {
      types.put(results.get(i), program.outputs().get(i).type());
    }
    commands.add(new Command.OnHost(program, results));
  }

  /** Starts to describe a launch of {@code kernel}, whose name is its kind and a number. */
  public Launching launch(String kernel, String node) {
    return new Launching(kernel, node);
  }

  /** Says which nodes the last command covers, and why it is as it is, for {@code Model.plan}. */
  public void explain(List<String> nodes, String... reasons) {
    explanations.add(new Explanation(commands.size() - 1, nodes, List.of(reasons)));
  }

  /** Makes a value of the host the next output. */
  public void output(String value) {
    outputs.add(value);
  }

  private ValueType type(String name) {
    return Objects.requireNonNull(types.get(name), name);
  }

  private void declare(String buffer, ElementType type, long count) {
    types.put(buffer, new ValueType(type, Dims.of(narrow(count, buffer))));
  }

  private static int narrow(long size, String name) {
    if (Math.abs(size) > MAX_ELEMENTS) {
      throw new IngotException(
          "%s: a GPU kernel counts up to %d elements, but this needs %d"
              .formatted(name, MAX_ELEMENTS, size));
    }
    return (int) size;
  }

  /** A launch that is being described. {@link #over} or {@link #overTiles} records it. */
  public final class Launching {
    private final String kernel;
    private final String node;
    private List<String> postOps = List.of();
    private List<String> reads = List.of();
    private List<Integer> sizes = List.of();
    private String result = "";

    private Launching(String kernel, String node) {
      this.kernel = kernel;
      this.node = node;
    }

    /** Names the post-ops that the kernel has built in, for {@code Model.plan}. */
    public Launching postOps(String... names) {
      postOps = List.of(names);
      return this;
    }

    public Launching reads(String... buffers) {
      reads = List.of(buffers);
      return this;
    }

    /** Passes the sizes that were symbolic when the kernel was compiled. */
    public Launching sizes(long... values) {
      Integer[] narrowed = new Integer[values.length];
      Arrays.setAll(narrowed, i -> narrow(values[i], "node " + node));
      sizes = List.of(narrowed);
      return this;
    }

    public Launching writes(String buffer, ElementType type, long count) {
      declare(buffer, type, count);
      result = buffer;
      return this;
    }

    /** Runs so many blocks. None need run if the result is empty. */
    public void over(long blocks, int threads, int sharedBytes) {
      add(new Work.Grid(kernel, Math.max(blocks, 1), 1, threads, sharedBytes, 0));
    }

    /** Runs a batch of matmuls in whichever of the tiles suits these sizes and the GPU. */
    public void overTiles(long batch, long rows, long columns, long depth, Tile... tiles) {
      add(new TiledMatmul(kernel, batch, rows, columns, depth, List.of(tiles)));
    }

    private void add(Work work) {
      String kind = kernel.substring(0, kernel.lastIndexOf('_'));
      commands.add(new Command.Launch(node, kind, postOps, reads, sizes, result, work));
    }
  }
}

package dev.ingot.ignite.storage;

import dev.ingot.ignite.storage.CellOperation.Edit;
import dev.ingot.runtime.table.DenseState;
import dev.ingot.runtime.table.DenseStates;
import dev.ingot.runtime.table.DenseValues;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Specs;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A dense table, in blocks that spread over the servers. A block's cell has its steps, the number
 * of arrays of state, its values and then that state. Each {@code on} method is what a server does.
 */
final class IgniteValues implements DenseValues {
  private static final int BLOCK_FLOATS = 1 << 15;
  private static final int HEADER = Long.BYTES + Integer.BYTES;

  private record ValueBlock(String key, int from, int to) {
    float[] of(float[] all) {
      return Arrays.copyOfRange(all, from, to);
    }

    void into(float[] all, float[] part) {
      System.arraycopy(part, 0, all, from, to - from);
    }
  }

  private final Connection connection;
  private final TableSpec.Dense spec;
  private final List<ValueBlock> blocks;

  IgniteValues(Connection connection, TableSpec.Dense spec) {
    this.connection = connection;
    this.spec = spec;
    // Two workers that race to make unlike tables of one name must not share blocks.
    String table =
        "dense/" + UUID.nameUUIDFromBytes(Specs.encode(spec.with(TableSettings.defaults())));
    int size = spec.size();
    this.blocks =
        IntStream.rangeClosed(0, (size - 1) / BLOCK_FLOATS)
            .map(index -> index * BLOCK_FLOATS)
            .mapToObj(
                from ->
                    new ValueBlock(
                        table + "/" + from, from, from + Math.min(BLOCK_FLOATS, size - from)))
            .toList();
  }

  void create(float[] initial) {
    send(
        CellOperation.CREATE_BLOCK,
        block -> encode(DenseStates.initial(block.of(initial), spec.optimizer())));
  }

  static Edit onCreate(Object[] arguments) {
    return Edit.of(
        (key, cell) -> {
          if (cell.value() == null) {
            cell.set((byte[]) arguments[0]);
          }
        });
  }

  @Override
  public void pull(float[] target) {
    for (ValueBlock block : blocks) {
      Object values = connection.apply(block.key(), CellOperation.PULL_BLOCK);
      block.into(target, (float[]) Objects.requireNonNull(values));
    }
  }

  static Edit onPull(Object[] arguments) {
    return (key, cell) -> decode(cell.value()).values();
  }

  @Override
  public void set(float[] values) {
    send(CellOperation.SET_BLOCK, block -> block.of(values));
  }

  static Edit onSet(Object[] arguments) {
    float[] values = (float[]) arguments[0];
    return changing(state -> new DenseState(values, state.optimizerState(), state.steps()));
  }

  @Override
  public void descend(Optimizer optimizer, float[] gradients) {
    byte[] rule =
        Specs.encode(
            new TableSpec.Dense(spec.name(), List.of(), optimizer, TableSettings.defaults()));
    for (ValueBlock block : blocks) {
      connection.apply(block.key(), CellOperation.DESCEND_BLOCK, rule, block.of(gradients));
    }
  }

  static Edit onDescend(Object[] arguments) {
    TableSpec.Dense rule = (TableSpec.Dense) Specs.decode((byte[]) arguments[0], "a request");
    return changing(state -> DenseStates.descend(state, rule.optimizer(), (float[]) arguments[1]));
  }

  @Override
  public void scale(float[] factors, long shrink) {
    blocks.forEach(
        block ->
            connection.apply(block.key(), CellOperation.SCALE_BLOCK, block.of(factors), shrink));
  }

  static Edit onScale(Object[] arguments) {
    return changing(state -> DenseStates.scale(state, (float[]) arguments[0]))
        .onceIn((Long) arguments[1]);
  }

  @Override
  public void add(float[] amounts, long shrink) {
    blocks.forEach(
        block ->
            connection.apply(block.key(), CellOperation.ADD_TO_BLOCK, block.of(amounts), shrink));
  }

  static Edit onAdd(Object[] arguments) {
    return changing(state -> DenseStates.add(state, (float[]) arguments[0]))
        .onceIn((Long) arguments[1]);
  }

  @Override
  public DenseState read() {
    DenseState all = DenseStates.initial(new float[spec.size()], spec.optimizer());
    long steps = 0;
    for (ValueBlock block : blocks) {
      DenseState part = decode(connection.valueOf(block.key()));
      steps = Math.max(steps, part.steps());
      block.into(all.values(), part.values());
      for (int i = 0; i < all.optimizerState().length; i++) {
        block.into(all.optimizerState()[i], part.optimizerState()[i]);
      }
    }
    return new DenseState(all.values(), all.optimizerState(), steps);
  }

  @Override
  public void write(DenseState state) {
    send(
        CellOperation.WRITE_BLOCK,
        block -> encode(DenseStates.copy(state, block.from(), block.to())));
  }

  static Edit onWrite(Object[] arguments) {
    return Edit.of((key, cell) -> cell.update((byte[]) arguments[0]));
  }

  @Override
  public void confirm() {
    blocks.forEach(block -> connection.apply(block.key(), CellOperation.CONFIRM));
  }

  @Override
  public void revert() {
    blocks.forEach(block -> connection.apply(block.key(), CellOperation.REVERT));
  }

  private void send(CellOperation operation, Function<ValueBlock, Object> argument) {
    blocks.forEach(block -> connection.apply(block.key(), operation, argument.apply(block)));
  }

  private static Edit changing(UnaryOperator<DenseState> change) {
    return Edit.of((key, cell) -> cell.update(encode(change.apply(decode(cell.value())))));
  }

  private static byte[] encode(DenseState state) {
    int arrays = state.optimizerState().length;
    byte[] bytes = new byte[HEADER + (1 + arrays) * state.values().length * Float.BYTES];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    FloatBuffer floats = out.putLong(state.steps()).putInt(arrays).asFloatBuffer();
    floats.put(state.values());
    Arrays.stream(state.optimizerState()).forEach(floats::put);
    return bytes;
  }

  private static DenseState decode(byte @Nullable [] bytes) {
    ByteBuffer in = ByteBuffer.wrap(Objects.requireNonNull(bytes)).order(ByteOrder.LITTLE_ENDIAN);
    long steps = in.getLong();
    int arrays = in.getInt();
    FloatBuffer floats = in.asFloatBuffer();
    float[] values = new float[floats.remaining() / (1 + arrays)];
    float[][] state = new float[arrays][values.length];
    floats.get(values);
    Arrays.stream(state).forEach(floats::get);
    return new DenseState(values, state, steps);
  }
}

package dev.ingot.runtime.isa;

import dev.ingot.runtime.isa.Place.Pooled;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** Little-endian machine code that runs at any address, followed by a pool of constants. */
public final class CodeBuffer {
  private static final int POOL_ALIGNMENT = 64;

  private final int constantBytes;
  private final Label pool = new Label();
  private final Map<ByteBuffer, Pooled> constants = new LinkedHashMap<>();
  private final List<LabelFixup> relocations = new ArrayList<>();
  private byte[] bytes = new byte[4096];
  private int size;

  /** Four bytes at {@code position} that depend on the distance from there to a label. */
  private record LabelFixup(int position, Label target, IntUnaryOperator encoding) {}

  /** Takes the size of each entry of the pool. */
  public CodeBuffer(int constantBytes) {
    this.constantBytes = constantBytes;
  }

  public void put(int value) {
    if (size == bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * size);
    }
    bytes[size++] = (byte) value;
  }

  public void putInt(int value) {
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      put(value >> shift);
    }
  }

  /** Appends the four bytes that {@code encoding} makes of the distance from them to a label. */
  public void refer(Label target, IntUnaryOperator encoding) {
    relocations.add(new LabelFixup(size, target, encoding));
    putInt(0);
  }

  /** Appends the four bytes that {@code encoding} makes of the distance from them to a constant. */
  public void refer(Pooled target, IntUnaryOperator encoding) {
    refer(pool, distance -> encoding.applyAsInt(distance + target.offset()));
  }

  /** Puts {@code label} at the next instruction. */
  public Label place(Label label) {
    label.position = size;
    return label;
  }

  /** Returns the place of some integers in the pool, which zeros follow to the end of the entry. */
  public Pooled constant(int... values) {
    ByteBuffer entry = ByteBuffer.allocate(constantBytes).order(ByteOrder.LITTLE_ENDIAN);
    entry.asIntBuffer().put(values);
    return constants.computeIfAbsent(entry, key -> new Pooled(constants.size() * constantBytes));
  }

  /** Returns the code and its pool, for an address that is a multiple of 64. */
  public byte[] finish() {
    pool.position = (size + POOL_ALIGNMENT - 1) & -POOL_ALIGNMENT;
    ByteBuffer code =
        ByteBuffer.wrap(Arrays.copyOf(bytes, pool.position + constants.size() * constantBytes))
            .order(ByteOrder.LITTLE_ENDIAN);
    constants.forEach(
        (entry, place) -> code.put(pool.position + place.offset(), entry, 0, constantBytes));
    for (LabelFixup relocation : relocations) {
      if (relocation.target.position == Label.UNPLACED) {
        throw new IllegalStateException("a label was never placed");
      }
      int distance = relocation.target.position - relocation.position;
      code.putInt(relocation.position, relocation.encoding.applyAsInt(distance));
    }
    return code.array();
  }
}

package dev.ingot.runtime.aot;

import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@link ValueWriter} wrote. The bytes are trusted as the model's class is, which
 * states their checksum.
 */
final class ValueReader {
  private static final ValueTag[] TAGS = ValueTag.values();

  private final VarintReader in;
  private final List<Object> numbered = new ArrayList<>();
  private final Map<Class<?>, Constructor<?>> constructors = new HashMap<>();

  private ValueReader(byte[] bytes) {
    this.in = new VarintReader(bytes);
  }

  static <T> T fromBytes(byte[] bytes, Class<T> type) {
    try {
      return new ValueReader(bytes).read(type);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException("a stored plan does not fit this runtime", failure);
    }
  }

  private <T> T read(Class<T> type) throws ReflectiveOperationException {
    return type.cast(Objects.requireNonNull(read()));
  }

  private @Nullable Object read() throws ReflectiveOperationException {
    return switch (TAGS[in.readInt()]) {
      case NULL -> null;
      case BOOLEAN -> in.readInt() != 0;
      case INT -> in.readInt();
      case LONG -> in.readLong();
      case FLOAT -> Float.intBitsToFloat(in.readInt());
      case DOUBLE -> Double.longBitsToDouble(in.readLong());
      case REFERENCE -> numbered.get(in.readInt());
      case STRING -> numbered(readString());
      case BYTES -> numbered(in.readBytes());
      case LIST -> numbered(Collections.unmodifiableList(Arrays.asList(readAll(in.readInt()))));
      case MAP -> numbered(readMap());
      case CLASS -> numbered(Class.forName(readString()));
      case ENUM -> numbered(readEnum());
      case RECORD -> numbered(readRecord());
      case SIZE -> numbered(SymInt.of(in.readLong()));
      case DIMS -> numbered(readDims());
      case TENSOR -> numbered(readTensor());
      case TEMPORARY -> numbered(readTemporary());
    };
  }

  private Object numbered(Object value) {
    numbered.add(value);
    return value;
  }

  private @Nullable Object[] readAll(int count) throws ReflectiveOperationException {
    @Nullable Object[] values = new Object[count];
    for (int i = 0; i < count; i++) {
      values[i] = read();
    }
    return values;
  }

  private String readString() {
    return new String(in.readBytes(), StandardCharsets.UTF_8);
  }

  private Map<String, Object> readMap() throws ReflectiveOperationException {
    Map<String, Object> map = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      map.put(read(String.class), read(Object.class));
    }
    return map;
  }

  private Object readEnum() throws ReflectiveOperationException {
    int ordinal = in.readInt();
    return read(Class.class).getEnumConstants()[ordinal];
  }

  private Object readRecord() throws ReflectiveOperationException {
    Class<?> type = read(Class.class);
    Constructor<?> constructor = constructors.get(type);
    if (constructor == null) {
      constructor = canonicalConstructor(type);
      constructors.put(type, constructor);
    }
    return constructor.newInstance(readAll(constructor.getParameterCount()));
  }

  private static Constructor<?> canonicalConstructor(Class<?> record) throws NoSuchMethodException {
    RecordComponent[] components = record.getRecordComponents();
    Class<?>[] types = new Class<?>[components.length];
    Arrays.setAll(types, i -> components[i].getType());
    Constructor<?> constructor = record.getDeclaredConstructor(types);
    constructor.setAccessible(true);
    return constructor;
  }

  private Dims readDims() {
    return Dims.generate(in.readInt(), axis -> in.readLong());
  }

  private Tensor readTensor() throws ReflectiveOperationException {
    ByteBuffer elements = ByteBuffer.wrap(in.readBytes()).order(ByteOrder.LITTLE_ENDIAN);
    return Tensor.wrap(read(ElementType.class), elements, read(Dims.class).toArray());
  }

  private Temporary readTemporary() throws ReflectiveOperationException {
    long bytes = in.readLong();
    return read() instanceof Temporary owner ? owner.overwritten() : new Temporary(bytes);
  }
}

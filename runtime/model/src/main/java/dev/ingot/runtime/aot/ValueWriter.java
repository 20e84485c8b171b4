package dev.ingot.runtime.aot;

import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.Tensor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Serialises the records that a schedule is made of. Equal values are written once. Only the same
 * build of the runtime reads them, so the format needs no schema.
 *
 * <p>Java's own serialisation would take longer to start than the plan takes to make.
 */
@SuppressWarnings("EnumOrdinal")
final class ValueWriter {
  private final VarintWriter out = new VarintWriter();
  private final Map<Object, Integer> numbers = new HashMap<>();

  private ValueWriter() {}

  /**
   * Returns bytes that depend on nothing but the value.
   *
   * @throws UnstorablePlanException if some part is no plain value, such as a lambda
   */
  static byte[] toBytes(Object value) {
    ValueWriter writer = new ValueWriter();
    writer.write(value);
    return writer.out.toByteArray();
  }

  private void write(@Nullable Object value) {
    if (value == null) {
      begin(ValueTag.NULL);
    } else if (value instanceof Boolean truth) {
      begin(ValueTag.BOOLEAN).write(truth ? 1 : 0);
    } else if (value instanceof Integer number) {
      begin(ValueTag.INT).write(number);
    } else if (value instanceof Long number) {
      begin(ValueTag.LONG).write(number);
    } else if (value instanceof Float number) {
      begin(ValueTag.FLOAT).write(Float.floatToRawIntBits(number));
    } else if (value instanceof Double number) {
      begin(ValueTag.DOUBLE).write(Double.doubleToRawLongBits(number));
    } else if (numbers.containsKey(value)) {
      begin(ValueTag.REFERENCE).write(numbers.get(value));
    } else {
      writeObject(value);
      numbers.put(value, numbers.size());
    }
  }

  private void writeObject(Object value) {
    if (value instanceof String text) {
      begin(ValueTag.STRING).write(text.getBytes(StandardCharsets.UTF_8));
    } else if (value instanceof byte[] bytes) {
      begin(ValueTag.BYTES).write(bytes);
    } else if (value instanceof List<?> list) {
      begin(ValueTag.LIST).write(list.size());
      list.forEach(this::write);
    } else if (value instanceof Map<?, ?> map) {
      writeMap(map);
    } else if (value instanceof Class<?> type) {
      begin(ValueTag.CLASS).write(type.getName().getBytes(StandardCharsets.UTF_8));
    } else if (value instanceof Enum<?> constant) {
      begin(ValueTag.ENUM).write(constant.ordinal());
      write(constant.getDeclaringClass());
    } else if (value instanceof Record record) {
      writeRecord(record);
    } else if (value instanceof SymInt size) {
      begin(ValueTag.SIZE).write(size.longValue());
    } else if (value instanceof Dims dims) {
      begin(ValueTag.DIMS).write(dims.rank());
      dims.stream().forEach(out::write);
    } else if (value instanceof Tensor tensor) {
      writeTensor(tensor);
    } else if (value instanceof Temporary temporary) {
      begin(ValueTag.TEMPORARY).write(temporary.bytes());
      write(temporary.owner().equals(temporary) ? null : temporary.owner());
    } else {
      throw new UnstorablePlanException(value.getClass().getName() + " is no plain value");
    }
  }

  /** The keys are sorted, since some maps iterate in another order in each process. */
  private void writeMap(Map<?, ?> map) {
    if (!map.keySet().stream().allMatch(String.class::isInstance)) {
      throw new UnstorablePlanException("a map has keys that are no strings");
    }
    begin(ValueTag.MAP).write(map.size());
    for (Map.Entry<?, ?> entry : new TreeMap<>(map).entrySet()) {
      write(entry.getKey());
      write(entry.getValue());
    }
  }

  private void writeRecord(Record record) {
    begin(ValueTag.RECORD);
    write(record.getClass());
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      try {
        Field field = record.getClass().getDeclaredField(component.getName());
        field.setAccessible(true);
        write(field.get(record));
      } catch (ReflectiveOperationException impossible) {
        throw new IllegalStateException(impossible);
      }
    }
  }

  private void writeTensor(Tensor tensor) {
    ByteBuffer elements =
        ByteBuffer.allocate(Math.toIntExact(tensor.byteCount())).order(ByteOrder.LITTLE_ENDIAN);
    tensor.copyTo(Tensor.wrap(tensor.elementType(), elements, tensor.shape()));
    begin(ValueTag.TENSOR).write(elements.array());
    write(tensor.elementType());
    write(Dims.of(tensor.shape()));
  }

  private VarintWriter begin(ValueTag tag) {
    out.write(tag.ordinal());
    return out;
  }
}

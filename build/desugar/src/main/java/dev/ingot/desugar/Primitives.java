package dev.ingot.desugar;

import java.util.Map;
import java.util.Objects;
import org.objectweb.asm.Type;

/** The primitive types and their boxes. */
final class Primitives {
  private static final Map<Type, Type> BOXES =
      Map.of(
          Type.BOOLEAN_TYPE, Type.getType(Boolean.class),
          Type.BYTE_TYPE, Type.getType(Byte.class),
          Type.CHAR_TYPE, Type.getType(Character.class),
          Type.SHORT_TYPE, Type.getType(Short.class),
          Type.INT_TYPE, Type.getType(Integer.class),
          Type.LONG_TYPE, Type.getType(Long.class),
          Type.FLOAT_TYPE, Type.getType(Float.class),
          Type.DOUBLE_TYPE, Type.getType(Double.class));

  private Primitives() {}

  static boolean includes(Type type) {
    return BOXES.containsKey(type);
  }

  static Type boxOf(Type primitive) {
    return Objects.requireNonNull(BOXES.get(primitive));
  }

  /** Returns the primitive type inside {@code box}, or {@code otherwise} if that is no box. */
  static Type inside(Type box, Type otherwise) {
    return BOXES.keySet().stream()
        .filter(primitive -> boxOf(primitive).equals(box))
        .findAny()
        .orElse(otherwise);
  }
}

package dev.ingot.compiler.onnx.proto;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The element types of ONNX. */
public enum DataType {
  FLOAT(1, ElementType.F32),
  UINT8(2, ElementType.U8),
  INT8(3, ElementType.I8),
  UINT16(4, ElementType.U16),
  INT16(5, ElementType.I16),
  INT32(6, ElementType.I32),
  INT64(7, ElementType.I64),
  STRING(8, ElementType.STRING),
  BOOL(9, ElementType.BOOL),
  FLOAT16(10, ElementType.F16),
  DOUBLE(11, ElementType.F64),
  UINT32(12, ElementType.U32),
  UINT64(13, ElementType.U64),
  COMPLEX64(14),
  COMPLEX128(15),
  BFLOAT16(16, ElementType.BF16),
  FLOAT8E4M3FN(17),
  FLOAT8E4M3FNUZ(18),
  FLOAT8E5M2(19),
  FLOAT8E5M2FNUZ(20),
  UINT4(21),
  INT4(22),
  FLOAT4E2M1(23),
  FLOAT8E8M0(24),
  UINT2(25),
  INT2(26);

  private final int code;

  private final @Nullable ElementType element;

  DataType(int code) {
    this(code, null);
  }

  DataType(int code, @Nullable ElementType element) {
    this.code = code;

    this.element = element;
  }

  /** Finds the type that a file states as {@code code}. */
  public static DataType of(long code) {
    return Arrays.stream(values())
        .filter(type -> type.code == code)
        .findFirst()
        .orElseThrow(() -> new IngotException(code + " is no element type of ONNX"));
  }

  public int code() {
    return code;
  }

  /** Returns ONNX's name for an element type. */
  public static DataType of(ElementType element) {
    return Arrays.stream(values())
        .filter(type -> type.element == element)
        .findFirst()
        .orElseThrow();
  }

  /** Tells whether this is an integer of 4 bits, of which a byte holds two. */
  public boolean isNibble() {
    return this == UINT4 || this == INT4;
  }

  int bytes() {
    return element().bytes();
  }

  /** Returns Ingot's name for this type, or refuses it. */
  public ElementType element() {
    if (element == null) {
      throw new UnsupportedException("the element type " + this + " is not supported");
    }
    return element;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

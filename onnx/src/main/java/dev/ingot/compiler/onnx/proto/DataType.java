package dev.ingot.compiler.onnx.proto;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The element types of ONNX. */
public enum DataType {
  FLOAT(1, 4, ElementType.F32),
  UINT8(2, 1, ElementType.U8),
  INT8(3, 1, ElementType.I8),
  UINT16(4),
  INT16(5),
  INT32(6, 4, ElementType.I32),
  INT64(7, 8, ElementType.I64),
  STRING(8),
  BOOL(9, 1, ElementType.BOOL),
  FLOAT16(10, 2, ElementType.F32),
  DOUBLE(11, 8, ElementType.F32),
  UINT32(12),
  UINT64(13),
  COMPLEX64(14),
  COMPLEX128(15),
  BFLOAT16(16, 2, ElementType.F32),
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
  private final int bytes;
  private final @Nullable ElementType element;

  DataType(int code) {
    this(code, 0, null);
  }

  DataType(int code, int bytes, @Nullable ElementType element) {
    this.code = code;
    this.bytes = bytes;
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

  int bytes() {
    return bytes;
  }

  /** Returns the type in which such elements are computed, or refuses them. */
  public ElementType element() {
    if (element == null) {
      throw new UnsupportedException("the element type " + this + " is not supported");
    }
    return element;
  }

  /** Tells whether this is a float of another width than the {@code f32} that stands for it. */
  public boolean isConverted() {
    return element == ElementType.F32 && this != FLOAT;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

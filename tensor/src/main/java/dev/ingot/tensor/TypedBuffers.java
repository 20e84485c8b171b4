package dev.ingot.tensor;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** How the elements of each numeric type lie in a {@link Buffer}. */
final class TypedBuffers {
  private TypedBuffers() {}

  static Buffer allocate(ElementType type, int count) {
    return switch (type) {
      case F32 -> FloatBuffer.allocate(count);
      case F64 -> DoubleBuffer.allocate(count);
      case I64, U64 -> LongBuffer.allocate(count);
      case I32, U32 -> IntBuffer.allocate(count);
      case F16, BF16, I16, U16 -> ShortBuffer.allocate(count);
      case I8, U8, BOOL -> ByteBuffer.allocate(count);
      case STRING -> throw noNumbers();
    };
  }

  static Buffer view(ElementType type, ByteBuffer bytes) {
    return switch (type) {
      case F32 -> bytes.asFloatBuffer();
      case F64 -> bytes.asDoubleBuffer();
      case I64, U64 -> bytes.asLongBuffer();
      case I32, U32 -> bytes.asIntBuffer();
      case F16, BF16, I16, U16 -> bytes.asShortBuffer();
      case I8, U8, BOOL -> bytes.slice();
      case STRING -> throw new IngotException("strings cannot lie in a buffer; use Tensor.of");
    };
  }

  static double getDouble(ElementType type, Buffer elements, int index) {
    return switch (type) {
      case F32 -> ((FloatBuffer) elements).get(index);
      case F64 -> ((DoubleBuffer) elements).get(index);
      case F16, BF16 -> Numbers.fromHalf(type, ((ShortBuffer) elements).get(index));
      default -> Numbers.toDouble(type, getLong(type, elements, index));
    };
  }

  static long getLong(ElementType type, Buffer elements, int index) {
    return switch (type) {
      case F32, F64, F16, BF16 -> (long) getDouble(type, elements, index);
      case I64, U64 -> ((LongBuffer) elements).get(index);
      case I32 -> ((IntBuffer) elements).get(index);
      case U32 -> Integer.toUnsignedLong(((IntBuffer) elements).get(index));
      case I16 -> ((ShortBuffer) elements).get(index);
      case U16 -> Short.toUnsignedInt(((ShortBuffer) elements).get(index));
      case I8 -> ((ByteBuffer) elements).get(index);
      case U8 -> Byte.toUnsignedInt(((ByteBuffer) elements).get(index));
      case BOOL -> ((ByteBuffer) elements).get(index) == 0 ? 0 : 1;
      case STRING -> throw noNumbers();
    };
  }

  static void setDouble(ElementType type, Buffer elements, int index, double value) {
    switch (type) {
      case F32 -> ((FloatBuffer) elements).put(index, (float) value);
      case F64 -> ((DoubleBuffer) elements).put(index, value);
      case F16, BF16 -> ((ShortBuffer) elements).put(index, Numbers.toHalf(type, value));
      default -> setLong(type, elements, index, Numbers.truncate(type, value));
    }
  }

  static void setLong(ElementType type, Buffer elements, int index, long value) {
    switch (type) {
      case F32 -> ((FloatBuffer) elements).put(index, (float) value);
      case F64, F16, BF16 -> setDouble(type, elements, index, (double) value);
      case I64, U64 -> ((LongBuffer) elements).put(index, value);
      case I32, U32 -> ((IntBuffer) elements).put(index, (int) value);
      case I16, U16 -> ((ShortBuffer) elements).put(index, (short) value);
      case I8, U8 -> ((ByteBuffer) elements).put(index, (byte) value);
      case BOOL -> ((ByteBuffer) elements).put(index, (byte) (value == 0 ? 0 : 1));
      case STRING -> throw noNumbers();
    }
  }

  static void copy(ElementType type, Buffer source, int from, Buffer target, int to, int count) {
    switch (type) {
      case F32 -> ((FloatBuffer) target).put(to, (FloatBuffer) source, from, count);
      case F64 -> ((DoubleBuffer) target).put(to, (DoubleBuffer) source, from, count);
      case I64, U64 -> ((LongBuffer) target).put(to, (LongBuffer) source, from, count);
      case I32, U32 -> ((IntBuffer) target).put(to, (IntBuffer) source, from, count);
      case F16, BF16, I16, U16 -> ((ShortBuffer) target).put(to, (ShortBuffer) source, from, count);
      case I8, U8, BOOL -> ((ByteBuffer) target).put(to, (ByteBuffer) source, from, count);
      case STRING -> throw noNumbers();
    }
  }

  private static IngotException noNumbers() {
    return new IngotException("the elements of a string tensor are no numbers");
  }
}

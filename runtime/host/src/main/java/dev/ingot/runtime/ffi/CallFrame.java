package dev.ingot.runtime.ffi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/**
 * The memory through which one thread passes arguments to libffi, which is a part of JNA's native
 * library.
 */
final class CallFrame {
  private static final Jna JNA = JnaLoader.load();
  private static final int ARGUMENTS = 6;
  private static final short FFI_TYPE_SINT64 = 12;

  // The words of a frame: the values, a pointer to each, and the result.
  private static final int POINTERS = ARGUMENTS;
  private static final int RESULT = 2 * ARGUMENTS;

  /** Two cache lines, so that no other thread's frame shares the one with the values. */
  private static final int BYTES = 128;

  /** The {@code ffi_cif} of a function from six words to one. */
  private static final long SIGNATURE = describeSignature();

  private static final ThreadLocal<CallFrame> CURRENT = ThreadLocal.withInitial(CallFrame::new);

  private final LongBuffer words;
  private final long address;

  private CallFrame() {
    ByteBuffer memory = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
    words = memory.asLongBuffer();
    address = JNA.addressOf(memory);
    for (int i = 0; i < ARGUMENTS; i++) {
      words.put(POINTERS + i, address + (long) i * Long.BYTES);
    }
  }

  static CallFrame current() {
    return CURRENT.get();
  }

  long call(long function, long a, long b, long c, long d, long e, long f) {
    words.put(0, a).put(1, b).put(2, c).put(3, d).put(4, e).put(5, f);
    JNA.call(SIGNATURE, function, address + RESULT * Long.BYTES, address + POINTERS * Long.BYTES);
    return words.get(RESULT);
  }

  private static long describeSignature() {
    // An ffi_type is a size, an alignment, a code and a pointer to members, in three words.
    int typeBytes = 3 * Long.BYTES;
    int bytes = typeBytes + ARGUMENTS * Long.BYTES;
    long type = JNA.allocate(bytes);
    ByteBuffer out = JNA.bufferAt(type, bytes).order(ByteOrder.nativeOrder());
    out.putLong(Long.BYTES).putShort((short) Long.BYTES).putShort(FFI_TYPE_SINT64);
    out.putInt(0).putLong(0);
    while (out.hasRemaining()) {
      out.putLong(type);
    }
    return JNA.signature(type, ARGUMENTS, type + typeBytes);
  }
}

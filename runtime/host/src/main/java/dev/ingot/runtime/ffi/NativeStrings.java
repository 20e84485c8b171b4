package dev.ingot.runtime.ffi;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Reads C's strings. */
public final class NativeStrings {
  private NativeStrings() {}

  /** Decodes the UTF-8 from {@code address} up to a zero. */
  public static String at(long address) {
    ByteBuffer bytes = JnaLoader.load().bufferAt(address, Integer.MAX_VALUE);
    int length = 0;
    while (bytes.get(length) != 0) {
      length++;
    }
    return StandardCharsets.UTF_8.decode(bytes.limit(length)).toString();
  }
}

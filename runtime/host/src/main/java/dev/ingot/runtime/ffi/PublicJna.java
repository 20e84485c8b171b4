package dev.ingot.runtime.ffi;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** JNA through its public classes, which find and unpack its library by their own rules. */
final class PublicJna implements Jna {
  private static final int DEFAULT_ABI = 0;

  /** JNA closes a library that nothing refers to. A handle is an index into this list. */
  private final List<NativeLibrary> opened = new ArrayList<>();

  /**
   * Starts JNA.
   *
   * @throws LinkageError if its library does not load
   */
  PublicJna() {
    Native.getLastError();
  }

  @Override
  public long allocate(long bytes) {
    return Native.malloc(bytes);
  }

  @Override
  public void release(long address) {
    Native.free(address);
  }

  @Override
  public ByteBuffer bufferAt(long address, long bytes) {
    return new Pointer(address).getByteBuffer(0, bytes);
  }

  @Override
  public long addressOf(Buffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  @Override
  public synchronized long openLibrary(@Nullable String name) {
    NativeLibrary library =
        name == null ? NativeLibrary.getProcess() : NativeLibrary.getInstance(name);
    if (!opened.contains(library)) {
      opened.add(library);
    }
    return opened.indexOf(library);
  }

  @Override
  public synchronized long symbol(long library, String name) {
    return Pointer.nativeValue(opened.get((int) library).getGlobalVariableAddress(name));
  }

  @Override
  public long signature(long resultType, int parameters, long parameterTypes) {
    return Native.ffi_prep_cif(DEFAULT_ABI, parameters, resultType, parameterTypes);
  }

  @Override
  public void call(long signature, long function, long result, long arguments) {
    Native.ffi_call(signature, function, result, arguments);
  }
}

package dev.ingot.runtime.ffi;

import com.sun.jna.Pointer;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * JNA's native library without JNA's Java classes. Those take over 100 ms to start: they set up
 * {@code java.util.logging} and the security manager, and run {@code ldconfig} as a child process.
 *
 * <p>JNI finds a native method by the name of its class. So this class is only a template, which
 * {@link JnaLoader} defines as {@code com.sun.jna.Native} in a class loader of its own. It can
 * therefore have no nested class and no lambda, and use only public types.
 */
public final class BareJna implements Jna {
  /** The versions of the library's interface that have the methods declared here. */
  private static final List<String> MAJOR_VERSIONS = List.of("6", "7");

  private static final int DEFAULT_FLAGS = -1;
  private static final int DEFAULT_ABI = 0;

  /**
   * Loads the library in {@code file}.
   *
   * @throws UnsatisfiedLinkError if the system cannot, or it has another interface
   */
  public BareJna(String file) {
    System.load(file);
    String version = getNativeVersion();
    if (!MAJOR_VERSIONS.contains(version.substring(0, version.indexOf('.')))) {
      throw new UnsatisfiedLinkError(file.concat(": belongs to another version of JNA"));
    }
  }

  @Override
  public long allocate(long bytes) {
    return malloc(bytes);
  }

  @Override
  public void release(long address) {
    free(address);
  }

  @Override
  public ByteBuffer bufferAt(long address, long bytes) {
    return getDirectByteBuffer(null, address, 0, bytes);
  }

  @Override
  public long addressOf(Buffer direct) {
    return _getDirectBufferPointer(direct);
  }

  @Override
  public long openLibrary(@Nullable String name) {
    return open(name, DEFAULT_FLAGS);
  }

  @Override
  public long symbol(long library, String name) {
    return findSymbol(library, name);
  }

  @Override
  public long signature(long resultType, int parameters, long parameterTypes) {
    return ffi_prep_cif(DEFAULT_ABI, parameters, resultType, parameterTypes);
  }

  @Override
  public void call(long signature, long function, long result, long arguments) {
    ffi_call(signature, function, result, arguments);
  }

  private static native String getNativeVersion();

  private static native long malloc(long bytes);

  private static native void free(long address);

  private static native ByteBuffer getDirectByteBuffer(
      @Nullable Pointer owner, long address, long offset, long bytes);

  private static native long _getDirectBufferPointer(Buffer direct);

  private static native long open(@Nullable String name, int flags);

  private static native long findSymbol(long library, String name);

  private static native long ffi_prep_cif(int abi, int count, long resultType, long types);

  private static native void ffi_call(long cif, long function, long result, long arguments);
}

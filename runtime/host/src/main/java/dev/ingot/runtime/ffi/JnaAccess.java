package dev.ingot.runtime.ffi;

import static java.lang.invoke.MethodType.methodType;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.UndeclaredThrowableException;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Three native methods of JNA's, without the public classes around them. Those run {@code ldconfig}
 * as a child process before a first library opens, and allocate an object for each address. They
 * stand in where the methods cannot be reached, as in JNA's named module.
 */
public final class JnaAccess {
  private static final int DEFAULT_FLAGS = -1;

  static {
    JnaLoader.load();
  }

  private static final @Nullable MethodHandle OPEN =
      find("open", methodType(long.class, String.class, int.class));
  private static final @Nullable MethodHandle FIND_SYMBOL =
      find("findSymbol", methodType(long.class, long.class, String.class));
  private static final @Nullable MethodHandle BUFFER_ADDRESS =
      find("_getDirectBufferPointer", methodType(long.class, Buffer.class));

  /** JNA closes a library that nothing refers to. A handle is an index into this list. */
  private static final List<NativeLibrary> OPENED = new ArrayList<>();

  private JnaAccess() {}

  /**
   * Opens a library for good, or the process itself for null, and returns its handle.
   *
   * @throws UnsatisfiedLinkError if the system cannot
   */
  static synchronized long open(@Nullable String name) {
    if (OPEN == null || FIND_SYMBOL == null) {
      OPENED.add(name == null ? NativeLibrary.getProcess() : NativeLibrary.getInstance(name));
      return OPENED.size() - 1L;
    }
    try {
      return (long) OPEN.invokeExact(name, DEFAULT_FLAGS);
    } catch (Throwable thrown) {
      throw unchecked(thrown);
    }
  }

  /**
   * Returns the address of a function or a variable.
   *
   * @throws UnsatisfiedLinkError if the library has none of that name
   */
  static synchronized long symbol(long library, String name) {
    if (OPEN == null || FIND_SYMBOL == null) {
      return Pointer.nativeValue(OPENED.get((int) library).getGlobalVariableAddress(name));
    }
    try {
      return (long) FIND_SYMBOL.invokeExact(library, name);
    } catch (Throwable thrown) {
      throw unchecked(thrown);
    }
  }

  /** Returns where a direct buffer starts, whatever its position. */
  public static long addressOf(Buffer direct) {
    if (BUFFER_ADDRESS == null) {
      return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }
    try {
      return (long) BUFFER_ADDRESS.invokeExact(direct);
    } catch (Throwable thrown) {
      throw unchecked(thrown);
    }
  }

  private static @Nullable MethodHandle find(String name, MethodType type) {
    try {
      return MethodHandles.privateLookupIn(Native.class, MethodHandles.lookup())
          .findStatic(Native.class, name, type);
    } catch (ReflectiveOperationException inaccessible) {
      return null;
    }
  }

  private static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException exception
        ? exception
        : new UndeclaredThrowableException(thrown);
  }
}

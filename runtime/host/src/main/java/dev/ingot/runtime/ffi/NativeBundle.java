package dev.ingot.runtime.ffi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Native libraries that a module outside the runtime brings, and can load from a {@link
 * NativesFolder}. The command that fills such a folder finds them as services.
 */
public interface NativeBundle {
  /** Writes this platform's libraries into {@code folder}, and returns their files. */
  List<Path> unpackInto(Path folder) throws IOException;
}

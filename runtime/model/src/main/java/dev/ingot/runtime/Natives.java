package dev.ingot.runtime;

import dev.ingot.runtime.dnnl.OneDnnFiles;
import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.runtime.ffi.NativeBundle;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;

/**
 * Unpacks this platform's native libraries ahead of time, as when a container's image is built. A
 * process that is given their folder by {@code -Dingot.natives} or {@code INGOT_NATIVES} only reads
 * them, and so needs no home and no writable folder.
 *
 * <pre>{@code
 * RUN java -cp app.jar dev.ingot.runtime.Natives /opt/natives
 * ENV INGOT_NATIVES=/opt/natives
 * }</pre>
 */
public final class Natives {
  private Natives() {}

  /**
   * Writes the libraries into {@code folder}, which is made if need be, and returns their files.
   *
   * @throws IngotException if the class path lacks a native jar, or the folder cannot be written
   */
  public static List<Path> unpack(Path folder) {
    try {
      List<Path> files = new ArrayList<>(List.of(JnaLoader.unpackInto(folder)));
      files.addAll(OneDnnFiles.unpackInto(folder));
      for (NativeBundle bundle :
          ServiceLoader.load(NativeBundle.class, Natives.class.getClassLoader())) {
        files.addAll(bundle.unpackInto(folder));
      }
      return List.copyOf(files);
    } catch (IOException failure) {
      throw IngotException.writing(folder, failure);
    }
  }

  /** Unpacks into the folder that the one argument names, and lists the files. */
  @SuppressWarnings("SystemOut")
  public static void main(String[] args) {
    if (args.length != 1 || args[0].startsWith("-")) {
      System.err.println("usage: java -cp CLASS_PATH dev.ingot.runtime.Natives FOLDER");
      System.exit(2);
    }
    try {
      unpack(Path.of(args[0])).forEach(System.out::println);
    } catch (IngotException failure) {
      System.err.println(failure.getMessage());
      System.exit(1);
    }
  }
}

package dev.ingot.runtime.dnnl;

import dev.ingot.tensor.IngotException;
import org.bytedeco.dnnl.dnnl_engine;
import org.bytedeco.dnnl.global.dnnl;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/** The oneDNN library, which is loaded once and keeps one engine for the life of the process. */
public final class OneDnn {

  private static volatile @Nullable dnnl_engine engine;

  private OneDnn() {}

  /** Starts to load oneDNN, for a caller that will need it and has other work first. */
  public static void loadAhead() {
    Thread loader = new Thread(OneDnn::engine, "ingot-load");
    loader.setDaemon(true);
    // A failure comes again where oneDNN is needed, and is reported there.
    loader.setUncaughtExceptionHandler((thread, failure) -> {});
    loader.start();
  }

  static IngotException cannotLoad(Throwable failure) {
    return new IngotException(
        "oneDNN cannot be loaded on %s (Linux needs glibc 2.34 or later): %s"
            .formatted(Loader.getPlatform(), failure.getMessage()),
        failure);
  }

  static boolean isLoaded() {
    return engine != null;
  }

  static synchronized dnnl_engine engine() {
    if (engine == null) {
      // Otherwise oneDNN would bring OpenMP in, with all of the environment in sight.
      OpenMp.load();
      try {
        Loader.load(dnnl.class);
        dnnl_engine created = new dnnl_engine();
        check(dnnl.dnnl_engine_create(created, dnnl.dnnl_cpu, 0), "create an engine");
        engine = created;
      } catch (LinkageError failure) {
        throw cannotLoad(failure);
      }
    }
    return engine;
  }

  static void check(int status, String action) {
    if (status == dnnl.dnnl_out_of_memory) {
      throw new IngotException("oneDNN has too little memory to " + action);
    }
    if (status != dnnl.dnnl_success) {
      throw new IllegalStateException("oneDNN failed to " + action + ", with status " + status);
    }
  }
}

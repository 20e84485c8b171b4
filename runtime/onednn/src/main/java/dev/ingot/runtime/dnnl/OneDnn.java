package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.ffi.LoadFailures;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.thread.Fork;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.Optional;
import org.bytedeco.dnnl.dnnl_engine;
import org.bytedeco.dnnl.global.dnnl;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/** The oneDNN library, which is loaded once and keeps one engine for the life of the process. */
public final class OneDnn {
  private static @Nullable Availability outcome;

  private sealed interface Availability {}

  private record Available(dnnl_engine engine, Optional<OpenMp> openMp) implements Availability {}

  private record Absent(String reason) implements Availability {}

  private OneDnn() {}

  /** Starts to load oneDNN, for a caller that will need it and has other work first. */
  public static void loadAhead() {
    Fork.start("ingot-load", OneDnn::outcome);
  }

  /** Loads oneDNN, and tells why if this process cannot. */
  public static Optional<String> absence() {
    return outcome() instanceof Absent absent ? Optional.of(absent.reason()) : Optional.empty();
  }

  /** Returns the engine, which from then on works with the calling thread's pool. */
  static dnnl_engine engine() {
    if (!(outcome() instanceof Available loaded)) {
      throw new IngotException("oneDNN cannot be loaded: " + absence().orElseThrow());
    }
    loaded.openMp().ifPresent(OpenMp::takeOverThreadPool);
    return loaded.engine();
  }

  static void check(int status, String action) {
    if (status == dnnl.dnnl_out_of_memory) {
      throw new IngotException("oneDNN has too little memory to " + action);
    }
    if (status != dnnl.dnnl_success) {
      throw new IllegalStateException("oneDNN failed to " + action + ", with status " + status);
    }
  }

  private static synchronized Availability outcome() {
    if (outcome == null) {
      try {
        outcome = load();
      } catch (IngotException missing) {
        outcome = absent(String.valueOf(missing.getMessage()));
      } catch (LinkageError | IOException failure) {
        outcome = absent(LoadFailures.explain(failure, "org.bytedeco.javacpp.cachedir"));
      }
    }
    return outcome;
  }

  private static Available load() throws IOException {
    OneDnnFiles.locate();
    if (OperatingSystem.LINUX.isCurrent()) {
      OpenMp.preload(OneDnnFiles.gomp());
    }
    Loader.load(dnnl.class);
    dnnl_engine engine = new dnnl_engine();
    check(dnnl.dnnl_engine_create(engine, dnnl.dnnl_cpu, 0), "create an engine");
    return new Available(engine, OpenMp.ofOneDnn());
  }

  private static Absent absent(String reason) {
    Log.get()
        .log(
            Level.WARNING,
            "oneDNN cannot be loaded, so the steps that a plan would give it run slowly in Java: "
                + reason);
    return new Absent(reason);
  }
}

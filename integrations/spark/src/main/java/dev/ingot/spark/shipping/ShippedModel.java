package dev.ingot.spark.shipping;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/**
 * What a task needs to get at a model, which each executor loads once for all its tasks.
 *
 * @param mostStreams a limit beside that of the executor's cores
 * @param gpu the GPU for tasks to which Spark gives none
 */
public record ShippedModel(
    ModelSource source,
    int mostStreams,
    boolean cpuFallback,
    @Nullable Integer gpu,
    @Nullable ShippedOffload offload)
    implements Serializable {
  /** The most models that an executor keeps. One that it drops is freed once no task uses it. */
  private static final int KEPT_MODELS = 8;

  private static final Map<LoadKey, Model> LOADED = new LinkedHashMap<>(KEPT_MODELS, 1, true);
  private static final Pattern LOCAL_CORES = Pattern.compile("local(?:\\[(\\d+).*)?");

  /** A {@link ParameterOffload} that can be sent. Its folder is each executor's own. */
  record ShippedOffload(
      OffloadDevice device,
      @Nullable String folder,
      int buffers,
      long size,
      long resident,
      boolean pinned)
      implements Serializable {
    static ShippedOffload of(ParameterOffload offload) {
      return new ShippedOffload(
          offload.device(),
          offload.nvmePath().map(path -> path.toAbsolutePath().toString()).orElse(null),
          offload.bufferCount(),
          offload.bufferSize(),
          offload.maxInCpu(),
          offload.pinMemory());
    }

    Offload settings() {
      return Offload.of(
          new ParameterOffload(
              device, Optional.ofNullable(folder).map(Path::of), buffers, size, resident, pinned));
    }
  }

  private record LoadKey(ShippedModel model, int threads, int streams, @Nullable Integer gpu) {}

  /** Takes all options but the threads and the streams, which follow the executor's cores. */
  public static ShippedModel of(ModelSource source, LoadOptions options, int mostStreams) {
    if (options.tables().isPresent()) {
      throw new IngotException(
          "a store of tables cannot be sent to Spark; compile its rows into the model");
    }
    return new ShippedModel(
        source,
        mostStreams,
        options.cpuFallback(),
        options.gpu().isPresent() ? options.gpu().getAsInt() : null,
        options.offload().map(Offload::parameters).map(ShippedOffload::of).orElse(null));
  }

  /**
   * Returns the model for the running task: on its cores and its GPU, with a stream for each slot.
   */
  @SuppressWarnings("deprecation") // What replaces cpus() is missing before Spark 4.3.
  public Model forTask() {
    int threads = Math.max(TaskContext.get().cpus(), 1);
    LoadKey key =
        new LoadKey(
            this,
            threads,
            Math.min(Math.max(executorCores() / threads, 1), mostStreams),
            gpuAmong(TaskContext.get().resourcesJMap(), gpu));
    synchronized (LOADED) {
      Model model = LOADED.computeIfAbsent(key, this::load);
      if (LOADED.size() > KEPT_MODELS) {
        LOADED.remove(LOADED.keySet().iterator().next());
      }
      return model;
    }
  }

  private Model load(LoadKey key) {
    LoadOptions options =
        LoadOptions.defaults()
            .withThreads(key.threads())
            .withStreams(key.streams())
            .withCpuFallback(cpuFallback);
    options = key.gpu() == null ? options : options.withGpu(key.gpu());
    return source.load(offload == null ? options : options.withOffload(offload.settings()));
  }

  /**
   * Returns the first GPU among a task's resources. One that Spark names by no number does not
   * count.
   */
  static @Nullable Integer gpuAmong(
      Map<String, ResourceInformation> resources, @Nullable Integer otherwise) {
    ResourceInformation given = resources.get("gpu");
    return given != null && given.addresses().length > 0 && given.addresses()[0].matches("\\d{1,4}")
        ? Integer.valueOf(given.addresses()[0])
        : otherwise;
  }

  /** An overestimate of the cores does no harm: a stream works only while a task waits for it. */
  private static int executorCores() {
    var conf = SparkEnv.get().conf();
    Matcher local = LOCAL_CORES.matcher(conf.get("spark.master", ""));
    if (local.matches()) {
      return local.group(1) == null ? 1 : Integer.parseInt(local.group(1));
    }
    return conf.getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
  }
}

package dev.ingot.compiler.offload;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.ingot.ir.text.SourceText;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import java.io.EOFException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads {@code offload_param} and {@code offload_optimizer} from a DeepSpeed configuration. They
 * stand under {@code zero_optimization} or at the top, and all other settings are ignored.
 *
 * <pre>{@code
 * LoadOptions.defaults().withOffload(OffloadFile.read(Path.of("ds_config.json")))
 * }</pre>
 */
public final class OffloadFile {
  private static final String ZERO = "zero_optimization";
  private static final String PARAMETERS = "offload_param";
  private static final String OPTIMIZER = "offload_optimizer";
  private static final Map<String, List<String>> KEYS =
      Map.of(
          PARAMETERS,
          List.of("device", "nvme_path", "buffer_count", "buffer_size", "max_in_cpu", "pin_memory"),
          OPTIMIZER,
          List.of(
              "device",
              "nvme_path",
              "buffer_count",
              "pipeline_read",
              "pipeline_write",
              "fast_init",
              "pin_memory",
              "ratio",
              "super_offload",
              "cpuadam_cores_perc"));

  /** The flags of DeepSpeed's early releases, each of which means an object with the device cpu. */
  private static final Map<String, String> EARLY_FLAGS =
      Map.of(
          "cpu_offload",
          OPTIMIZER,
          "cpu_offload_param",
          PARAMETERS,
          "cpu_offload_params",
          PARAMETERS);

  private static final String EARLY_PINNING = "cpu_offload_use_pin_memory";

  /** Gson tells where it is only in prose. */
  private static final Pattern LINE = Pattern.compile(" at line (\\d+) ");

  private final Path file;
  private final JsonReader json;
  private final Consumer<String> notices;

  /** For each object that an early flag asks for, the place of that flag. */
  private final Map<String, String> flagged = new TreeMap<>();

  private final Map<String, JsonSection> sections = new HashMap<>();

  private OffloadFile(Path file, String text, Consumer<String> notices) {
    this.notices = notices;
    this.file = file;
    this.json = new JsonReader(new StringReader(text));
    json.setStrictness(Strictness.STRICT);
  }

  /**
   * Reads {@code file}. A relative {@code nvme_path} starts at the file's folder.
   *
   * @throws IngotException that names the line and the key, if a setting cannot be used
   */
  public static Offload read(Path file) {
    return read(file, notice -> {});
  }

  /** As the other {@code read}, and tells of each key that has no effect. */
  public static Offload read(Path file, Consumer<String> notices) {
    return new OffloadFile(file, SourceText.read(file).text(), notices).read();
  }

  private Offload read() {
    try {
      readObject("the file", true);
      if (json.peek() != JsonToken.END_DOCUMENT) {
        throw new IOException("text after the end");
      }
    } catch (EOFException early) {
      throw new IngotException(place() + ": the file ends before its JSON does", early);
    } catch (IOException malformed) {
      throw new IngotException(
          place()
              + ": this is no valid JSON, which has quotes around all text, and no comments, NaN or comma before a brace",
          malformed);
    }
    flagged.forEach(this::addFlaggedSection);
    return new Offload(
        sections.containsKey(PARAMETERS)
            ? parameters(sections.get(PARAMETERS))
            : ParameterOffload.NONE,
        sections.containsKey(OPTIMIZER)
            ? optimizer(sections.get(OPTIMIZER))
            : OptimizerOffload.NONE);
  }

  private void readObject(String name, boolean top) throws IOException {
    beginObject(name);
    while (json.hasNext()) {
      String key = json.nextName();
      if (json.peek() == JsonToken.NULL) {
        json.nextNull();
      } else if (KEYS.containsKey(key)) {
        readSection(key, KEYS.get(key));
      } else if (top && key.equals(ZERO) && json.peek() == JsonToken.BEGIN_OBJECT) {
        readObject(key, false);
      } else if (EARLY_FLAGS.containsKey(key) && json.peek() == JsonToken.BOOLEAN) {
        if (json.nextBoolean()) {
          flagged.put(EARLY_FLAGS.get(key), place());
        }
      } else if (key.equals(EARLY_PINNING)) {
        notices.accept(place() + ": " + key + " has no effect; pin_memory has taken its place");
        json.skipValue();
      } else {
        json.skipValue();
      }
    }
    json.endObject();
  }

  private void addFlaggedSection(String name, String place) {
    JsonSection section = new JsonSection(name, place, List.of("device"));
    section.put("device", new JsonSection.Entry(place, JsonToken.STRING, "cpu"));
    if (sections.putIfAbsent(name, section) != null) {
      notices.accept(place + ": this flag has no effect, as the file has " + name);
    }
  }

  private void readSection(String name, List<String> keys) throws IOException {
    if (json.peek() == JsonToken.STRING) {
      if (json.nextString().equals(JsonSection.AUTO)) {
        return;
      }
      throw new IngotException(place() + ": " + name + " must be an object");
    }
    JsonSection section = new JsonSection(name, place(), keys);
    if (sections.put(name, section) != null) {
      throw new IngotException(place() + ": " + name + " is given twice");
    }
    beginObject(name);
    while (json.hasNext()) {
      String key = json.nextName();
      String place = place();
      JsonToken kind = json.peek();
      section.put(key, new JsonSection.Entry(place, kind, text(kind)));
    }
    json.endObject();
  }

  private String text(JsonToken kind) throws IOException {
    return switch (kind) {
      case STRING, NUMBER -> json.nextString();
      case BOOLEAN -> String.valueOf(json.nextBoolean());
      default -> {
        json.skipValue();
        yield kind == JsonToken.BEGIN_ARRAY ? "a list" : "an object";
      }
    };
  }

  private void beginObject(String name) throws IOException {
    if (json.peek() != JsonToken.BEGIN_OBJECT) {
      throw new IngotException(place() + ": " + name + " must be an object");
    }
    json.beginObject();
  }

  private ParameterOffload parameters(JsonSection section) {
    ParameterOffload usual = ParameterOffload.NONE;
    return section.settings(
        () ->
            new ParameterOffload(
                section.device(),
                section.folder(file),
                section.bufferCount(usual.bufferCount()),
                section.size("buffer_size", usual.bufferSize()),
                section.size("max_in_cpu", usual.maxInCpu()),
                section.flag("pin_memory")));
  }

  private OptimizerOffload optimizer(JsonSection section) {
    section.checkShare("ratio");
    section.checkShare("cpuadam_cores_perc");
    section.flag("super_offload");
    section.noticeUnused("ratio", "the whole optimiser always runs on the host", notices);
    section.noticeUnused("super_offload", "there is no path for superchips", notices);
    section.noticeUnused("cpuadam_cores_perc", "the job's threads run the optimiser", notices);
    return section.settings(
        () ->
            new OptimizerOffload(
                section.device(),
                section.folder(file),
                section.bufferCount(OptimizerOffload.NONE.bufferCount()),
                section.flag("pipeline_read"),
                section.flag("pipeline_write"),
                section.flag("fast_init"),
                section.flag("pin_memory")));
  }

  private String place() {
    Matcher line = LINE.matcher(json.toString());
    return line.find() ? file + ":" + line.group(1) : file.toString();
  }
}

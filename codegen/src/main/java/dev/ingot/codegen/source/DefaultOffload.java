package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Prints the offload settings that a generated class loads with by default, and reads them back
 * from its source. That is the only record of them in a jar, so the form may not change.
 */
public final class DefaultOffload {
  /** No user's text can start a line, since comments and strings begin with marks of their own. */
  private static final Pattern CALL =
      Pattern.compile(
          "(?m)^ *options\\.withDefaultOffload\\([\\w.]+\\.(?:toHost\\(\\)|toDisk\\([\\w.]+\\((?<folder>(?s:\".*?\"))\\)\\))"
              + "\\s+\\.withBufferCount\\((?<count>\\d+)\\)\\.withBufferSize\\((?<size>\\d+)L\\)"
              + "\\.withMaxInCpu\\((?<resident>\\d+)L\\)\\.withPinMemory\\((?<pinned>true|false)\\)");

  private DefaultOffload() {}

  /** Returns the call to append to an expression of load options. */
  static CodeBlock print(ParameterOffload settings) {
    CodeBlock home =
        settings.device() == OffloadDevice.NVME
            ? CodeBlock.of(
                "toDisk($T.of($L))",
                Path.class,
                JavaText.string(settings.nvmePath().orElseThrow().toAbsolutePath().toString()))
            : CodeBlock.of("toHost()");
    return CodeBlock.of(
        ".withDefaultOffload($T.$L\n.withBufferCount($L).withBufferSize($LL).withMaxInCpu($LL).withPinMemory($L))",
        ParameterOffload.class,
        home,
        settings.bufferCount(),
        settings.bufferSize(),
        settings.maxInCpu(),
        settings.pinMemory());
  }

  /** Finds the settings in the source of a generated class. */
  public static Optional<ParameterOffload> find(String source) {
    Matcher call = CALL.matcher(source);
    if (!call.find()) {
      return Optional.empty();
    }
    String folder = call.group("folder");
    ParameterOffload home =
        folder == null
            ? ParameterOffload.toHost()
            : ParameterOffload.toDisk(Path.of(JavaText.parseString(folder)));
    return Optional.of(
        home.withBufferCount(Integer.parseInt(call.group("count")))
            .withBufferSize(Long.parseLong(call.group("size")))
            .withMaxInCpu(Long.parseLong(call.group("resident")))
            .withPinMemory(Boolean.parseBoolean(call.group("pinned"))));
  }
}

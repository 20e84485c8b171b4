package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compiles CUDA C++ to PTX with NVIDIA's compiler. That needs no GPU. */
public final class Nvcc {
  /** Starts each line of the source, which follows the PTX as a comment. */
  private static final String SOURCE_MARK = "//| ";

  private static final int MAX_REPORT = 2000;

  private final Path program;

  private Nvcc(Path program) {
    this.program = program;
  }

  /**
   * Finds {@code nvcc}: where the system property {@code ingot.nvcc} or else the variable {@code
   * INGOT_NVCC} says, else on the {@code PATH}, under {@code CUDA_HOME} or {@code CUDA_PATH}, or in
   * {@code /usr/local/cuda}.
   *
   * @throws IngotException that says what to do, if there is none
   */
  public static Nvcc find(Map<String, String> environment) {
    return chosen("ingot.nvcc", System.getProperty("ingot.nvcc", ""))
        .or(() -> chosen("INGOT_NVCC", environment.getOrDefault("INGOT_NVCC", "")))
        .orElseGet(() -> search(environment));
  }

  private static Optional<Nvcc> chosen(String setting, String path) {
    if (path.isEmpty()) {
      return Optional.empty();
    }
    if (!isProgram(new File(path))) {
      throw new IngotException(
          setting + " is " + path + ", but that is no program: set it to the path of nvcc");
    }
    return Optional.of(new Nvcc(Path.of(path).toAbsolutePath()));
  }

  private static Nvcc search(Map<String, String> environment) {
    Stream<File> onPath =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(environment.getOrDefault("PATH", ""))
            .filter(folder -> !folder.isEmpty())
            .map(File::new);
    Stream<File> inToolkits =
        Stream.of(environment.get("CUDA_HOME"), environment.get("CUDA_PATH"), "/usr/local/cuda")
            .filter(Objects::nonNull)
            .map(home -> new File(home, "bin"));
    return Stream.concat(onPath, inToolkits)
        .flatMap(folder -> Stream.of(new File(folder, "nvcc"), new File(folder, "nvcc.exe")))
        .filter(Nvcc::isProgram)
        .findFirst()
        .map(file -> new Nvcc(file.toPath().toAbsolutePath()))
        .orElseThrow(
            () ->
                new IngotException(
                    "compiling for a GPU needs nvcc: install the CUDA toolkit and put it on the PATH, or set INGOT_NVCC to it"));
  }

  public Path program() {
    return program;
  }

  /** Returns PTX for compute capability 8.0 and later, followed by its source as a comment. */
  public byte[] compile(String source) {
    try {
      Path folder = Files.createTempDirectory("ingot-nvcc");
      try {
        Files.writeString(folder.resolve("kernels.cu"), source);
        run(
            folder,
            "-std=c++17",
            "-arch=compute_80",
            // Otherwise a * b - c skips a rounding, and x * x - y * y is not 0 where x is y.
            "-fmad=false",
            "-w",
            "-ptx",
            "kernels.cu",
            "-o",
            "kernels.ptx");
        String quoted =
            source.lines().map(line -> SOURCE_MARK + line + "\n").collect(Collectors.joining());
        return (Files.readString(folder.resolve("kernels.ptx")) + "\n" + quoted)
            .getBytes(StandardCharsets.UTF_8);
      } finally {
        try (Stream<Path> files = Files.walk(folder)) {
          for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
            Files.delete(file);
          }
        }
      }
    } catch (IOException e) {
      throw new IngotException(program + ": cannot be run: " + e.getMessage(), e);
    }
  }

  private void run(Path folder, String... arguments) throws IOException {
    Path log = folder.resolve("log");
    Process process =
        new ProcessBuilder(Lists.concat(List.of(program.toString()), List.of(arguments)))
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      if (process.waitFor() != 0) {
        String report = new String(Files.readAllBytes(log), StandardCharsets.UTF_8).strip();
        throw new IngotException(
            program
                + " failed; it must be from CUDA 11 or later, and needs a C++ compiler on the PATH:\n"
                + report.substring(0, Math.min(report.length(), MAX_REPORT)));
      }
    } catch (InterruptedException e) {
      process.descendants().forEach(ProcessHandle::destroy);
      process.destroy();
      Thread.currentThread().interrupt();
      throw new IngotException("interrupted while " + program + " ran", e);
    }
  }

  private static boolean isProgram(File file) {
    return file.isFile() && file.canExecute();
  }
}

package dev.ingot.codegen.cuda;

import dev.ingot.runtime.gpu.CudaRelease;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compiles CUDA C++ to PTX and machine code with NVIDIA's compiler. That needs no GPU. */
public final class Nvcc {
  /** Starts each line of the source, which follows the PTX as a comment, and each cubin. */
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

  /**
   * Returns a cubin for each of {@code architectures}, and PTX for later GPUs, by their names. A
   * driver reads a cubin only as far as its ELF headers say, so each can end as the PTX does.
   *
   * @param ptxName the name of the PTX, from which the others follow
   */
  public Map<String, byte[]> compile(
      String source, Set<GpuArchitecture> architectures, String ptxName) {
    try {
      Path folder = Files.createTempDirectory("ingot-nvcc");
      try {
        return compileIn(folder, source, architectures, ptxName);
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

  private Map<String, byte[]> compileIn(
      Path folder, String source, Set<GpuArchitecture> architectures, String ptxName)
      throws IOException {
    Files.writeString(folder.resolve("kernels.cu"), source);
    GpuArchitecture portable =
        architectures.equals(Set.of(GpuArchitecture.SM_75))
            ? GpuArchitecture.SM_75
            : GpuArchitecture.SM_80;
    runAtOnce(
        folder,
        Stream.concat(Stream.of(portable), architectures.stream())
            .map(Nvcc::ptxRun)
            .distinct()
            .toList());
    runAtOnce(folder, architectures.stream().map(Nvcc::cubinRun).toList());

    byte[] ptx = Files.readAllBytes(folder.resolve(ptxRun(portable).output()));
    String trailer =
        CudaRelease.statedIn(ptx).map(release -> "\n// From release " + release).orElse("")
            + source.lines().map(line -> "\n" + SOURCE_MARK + line).collect(Collectors.joining())
            + "\n";
    Map<String, NvccRun> runs = new HashMap<>(Map.of(ptxName, ptxRun(portable)));
    architectures.forEach(each -> runs.put(each.cubinBeside(ptxName), cubinRun(each)));
    Map<String, byte[]> files = new TreeMap<>();
    for (var run : runs.entrySet()) {
      Path file = folder.resolve(run.getValue().output());
      Files.writeString(file, trailer, StandardOpenOption.APPEND);
      files.put(run.getKey(), Files.readAllBytes(file));
    }
    return files;
  }

  /** One run of nvcc, which makes the file {@code output}. */
  private record NvccRun(List<String> options, String input, String output) {}

  /** The source has one form for sm_75, and one for all that came later. */
  private static NvccRun ptxRun(GpuArchitecture architecture) {
    String virtual =
        "compute_" + Math.min(architecture.capability(), GpuArchitecture.SM_80.capability());
    return new NvccRun(
        List.of("-std=c++17", "-ptx", "-arch=" + virtual), "kernels.cu", virtual + ".ptx");
  }

  private static NvccRun cubinRun(GpuArchitecture architecture) {
    return new NvccRun(
        List.of("-cubin", "-arch=" + architecture),
        ptxRun(architecture).output(),
        architecture + ".cubin");
  }

  private void runAtOnce(Path folder, List<NvccRun> runs) throws IOException {
    Map<Path, Process> byLog = new LinkedHashMap<>();
    try {
      for (NvccRun run : runs) {
        Path log = folder.resolve(run.output() + ".log");
        byLog.put(log, start(run, folder, log));
      }
      for (var running : byLog.entrySet()) {
        if (running.getValue().waitFor() != 0) {
          String report =
              new String(Files.readAllBytes(running.getKey()), StandardCharsets.UTF_8).strip();
          throw new IngotException(
              program
                  + " failed; it must be from CUDA 11.8 or later, and needs a C++ compiler on the PATH:\n"
                  + report.substring(0, Math.min(report.length(), MAX_REPORT)));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException("interrupted while " + program + " ran", e);
    } finally {
      byLog.values().stream().filter(Process::isAlive).forEach(Nvcc::stop);
    }
  }

  private Process start(NvccRun run, Path folder, Path log) throws IOException {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(run.options());
    // A fused multiply-add skips a rounding, so x * x - y * y would not be 0 where x is y.
    command.addAll(List.of("-fmad=false", "-w", run.input(), "-o", run.output()));
    return new ProcessBuilder(command)
        .directory(folder.toFile())
        .redirectErrorStream(true)
        .redirectOutput(log.toFile())
        .start();
  }

  /** Returns once nvcc can no longer write to the folder, which is about to be deleted. */
  private static void stop(Process process) {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  private static boolean isProgram(File file) {
    return file.isFile() && file.canExecute();
  }
}

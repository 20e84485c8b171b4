package dev.ingot.compiler.golden;

import static java.util.stream.Collectors.joining;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.Stage;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.SourceText;
import dev.ingot.runtime.Cpu;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A {@code .golden} file: a model, options, and the text that compiling it is expected to give.
 *
 * <pre>{@code
 * GoldenFile.read(Path.of("block.golden")).run(CompileOptions.defaults()).diff().ifPresent(System.out::print);
 * }</pre>
 */
public final class GoldenFile {
  private static final String EXTENSION = ".golden";
  private static final String EXPECT = "expect ";
  private static final String REMARKS = EXPECT + "remarks";
  private static final String PLANNED = EXPECT + Stage.PLANNED;
  private static final List<String> TITLES =
      Stream.of(
              Stream.of("options", "rules", "graph", "model"),
              Stream.of(Stage.values()).map(stage -> EXPECT + stage),
              Stream.of(Cpu.values()).map(cpu -> PLANNED + " " + cpu),
              Stream.of(REMARKS))
          .flatMap(titles -> titles)
          .toList();

  private final Path path;
  private final Path folder;
  private final List<Section> sections;

  private GoldenFile(Path path, List<Section> sections) {
    this.path = path;
    this.folder = Objects.requireNonNullElse(path.getParent(), Path.of(""));
    this.sections = sections;
  }

  /** Returns {@code path} if it is a file, and else the golden files anywhere below it, by name. */
  public static List<Path> findAll(Path path) {
    if (Files.isRegularFile(path)) {
      return List.of(path);
    }
    try (Stream<Path> files = Files.walk(path)) {
      List<Path> found =
          files.filter(file -> isGolden(file) && Files.isRegularFile(file)).sorted().toList();
      if (found.isEmpty()) {
        throw new IngotException(path + ": holds no " + EXTENSION + " file");
      }
      return found;
    } catch (IOException e) {
      throw IngotException.reading(path, e);
    } catch (UncheckedIOException e) {
      throw IngotException.reading(path, Objects.requireNonNull(e.getCause()));
    }
  }

  /** Reads a file, and checks its sections. */
  public static GoldenFile read(Path path) {
    if (!isGolden(path)) {
      throw new IngotException(path + ": a golden file's name ends in " + EXTENSION);
    }
    GoldenFile file = new GoldenFile(path, Section.split(SourceText.read(path)));
    file.checkSections();
    return file;
  }

  private static boolean isGolden(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(EXTENSION);
  }

  private void checkSections() {
    Set<String> seen = new HashSet<>();
    for (Section section : sections) {
      if (section.line() == 0 && !section.content().isEmpty()) {
        throw error(1, "only comments may come before the first section, such as `--- graph`");
      }
      if (section.line() > 0 && !TITLES.contains(section.title())) {
        throw error(
            section.line(),
            "unknown section `" + section.title() + "`; there are: " + String.join(", ", TITLES));
      }
      checkBytes(section);
      if (!seen.add(section.title())) {
        throw error(section.line(), "this is a second `" + section.title() + "` section");
      }
    }
    if (seen.contains("graph") == seen.contains("model")) {
      throw error(1, "a golden file has either a `--- graph` or a `--- model` section");
    }
  }

  /** A graph and rules may have comments after code, which their own parsers tell apart. */
  private void checkBytes(Section section) {
    if (section.title().equals("graph") || section.title().equals("rules")) {
      return;
    }
    for (int i = 0; i < section.body().size(); i++) {
      String line = section.body().get(i);
      if (!Section.isComment(line) && TextFile.hasBadByte(line)) {
        throw error(section.line() + i + 1, TextFile.BAD_BYTE);
      }
    }
  }

  /** Compiles the model, with the file's own options on top of {@code base}. */
  public Result run(CompileOptions base) {
    return run(base, PlanOptions.defaults());
  }

  /**
   * As {@link #run(CompileOptions)}, with the file's own machine on top of {@code machine}. Where
   * neither names a processor it is {@link Cpu#AVX2}, so that a file passes on every machine.
   */
  public Result run(CompileOptions base, PlanOptions machine) {
    GoldenOptions given = new GoldenOptions(base, machine.withCpu(machine.cpu().orElse(Cpu.AVX2)));
    GoldenOptions settings =
        section("options").map(section -> withFlags(given, section)).orElse(given);
    CompileOptions options = settings.compile();
    CompileOptions withRules =
        section("rules")
            .map(
                rules ->
                    options.withPatterns(path.toString(), rules.source(path.toString()).text()))
            .orElse(options);
    ModelFile model =
        section("graph")
            .<ModelFile>map(
                graph ->
                    new ModelFile.IrText(GraphParser.parse(graph.source(path.toString()), folder)))
            .orElseGet(() -> namedModel(section("model").orElseThrow(), withRules));
    return new Result(Ingot.compile(model, withRules).inspection(), settings.plan());
  }

  /** Each line holds one flag, and all that follows the flag's name is its value. */
  private GoldenOptions withFlags(GoldenOptions base, Section section) {
    GoldenOptions settings = base;
    for (int i = 0; i < section.body().size(); i++) {
      String line = Section.plain(section.body().get(i));
      if (line.isEmpty() || Section.isComment(line)) {
        continue;
      }
      String[] words = line.split("\\s+|=", 2);
      try {
        settings = settings.with(words[0], words.length > 1 ? words[1] : "", folder);
      } catch (IngotException e) {
        throw error(section.line() + i + 1, e.getMessage());
      }
    }
    return settings;
  }

  private ModelFile namedModel(Section section, CompileOptions options) {
    if (section.content().size() != 1) {
      throw error(section.line(), "this section holds one line, the path of an .onnx or .ir file");
    }
    try {
      return ModelFile.read(folder.resolve(section.content().get(0)), options.outputs());
    } catch (IngotException | InvalidPathException e) {
      throw error(section.line(), String.valueOf(e.getMessage()));
    }
  }

  private Optional<Section> section(String title) {
    return sections.stream().filter(section -> section.title().equals(title)).findFirst();
  }

  private IngotException error(int line, String cause) {
    return new IngotException(path + ":" + line + ": " + cause);
  }

  /** What compiling gave, to be compared with the file or written into it. */
  public final class Result {
    private final Inspection inspection;
    private final PlanOptions machine;

    /** The file's sections, with each expectation that does not hold made true. */
    private final List<Section> actual = new ArrayList<>();

    private Result(Inspection inspection, PlanOptions machine) {
      this.machine = machine;
      this.inspection = inspection;
      sections.forEach(
          section -> actual.add(section.title().startsWith(EXPECT) ? corrected(section) : section));
      if (sections.stream().noneMatch(section -> section.title().startsWith(EXPECT))) {
        actual.add(corrected(new Section(EXPECT + Stage.FUSED, 1, List.of())));
      }
    }

    /** Returns all stages and remarks of the compilation. */
    public Inspection inspection() {
      return inspection;
    }

    /** Returns the file as it is. */
    public String expectedText() {
      return sections.stream().map(Section::text).collect(joining());
    }

    /** Returns the file as {@link #update} would write it. */
    public String actualText() {
      return actual.stream().map(Section::text).collect(joining());
    }

    /**
     * Returns a unified diff from the expected text to the actual one, or nothing if they agree.
     */
    public Optional<String> diff() {
      if (actual.equals(sections)) {
        return Optional.empty();
      }
      List<String> before = expectedText().lines().toList();
      var patch = DiffUtils.diff(before, actualText().lines().toList());
      return Optional.of(
          String.join(
                  "\n",
                  UnifiedDiffUtils.generateUnifiedDiff(
                      path + " (expected)", path + " (actual)", before, patch, 2))
              + "\n");
    }

    /** Rewrites the expectations that do not hold, and keeps all else, comments too. */
    public void update() {
      if (!actual.equals(sections)) {
        byte[] bytes = CommentBytes.encode(actualText(), path);
        AtomicFile.write(path, out -> out.write(bytes));
      }
    }

    private Section corrected(Section expected) {
      List<String> lines = render(expected).lines().toList();
      if (new Section("", 0, lines).content().equals(expected.content())) {
        return expected;
      }
      List<String> body =
          new ArrayList<>(expected.body().stream().filter(Section::isComment).toList());
      body.addAll(lines);
      if (!expected.body().isEmpty() && expected.body().get(expected.body().size() - 1).isBlank()) {
        body.add("");
      }
      return new Section(expected.title(), expected.line(), body);
    }

    /**
     * Remarks go without their rules' lines, and without the arithmetic on weights that rules
     * cause.
     */
    private String render(Section expected) {
      String title = expected.title();
      if (title.startsWith(PLANNED)) {
        return plan(expected);
      }
      if (!title.equals(REMARKS)) {
        Stage stage =
            Stream.of(Stage.values())
                .filter(any -> title.equals(EXPECT + any))
                .findFirst()
                .orElseThrow();
        return Printer.print(inspection.graph(stage));
      }
      return inspection.remarks().stream()
          .filter(remark -> !remark.origin().sources().isEmpty())
          .map(
              remark ->
                  remark.outcome()
                      + " "
                      + remark.rule()
                      + ": "
                      + remark.reason().replaceAll("\\R", " ")
                      + "\n")
          .collect(joining());
    }

    private String plan(Section expected) {
      String cpu = expected.title().substring(PLANNED.length()).strip();
      try {
        return Format.IR.render(
            inspection.plan(cpu.isEmpty() ? machine : machine.withCpu(Cpu.of(cpu))));
      } catch (IngotException e) {
        throw error(expected.line(), String.valueOf(e.getMessage()));
      }
    }
  }
}

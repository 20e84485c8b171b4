package dev.ingot.compiler.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ingot.compiler.fuzz.Mutant.Kind;
import dev.ingot.compiler.onnx.SampleModels;
import dev.ingot.compiler.random.RandomGraphs;
import dev.ingot.ir.text.Printer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Valid files of each format, and the mutant that a seed makes of one. */
final class Corpus {
  private static final int MAX_FILE_BYTES = 1 << 15;
  private static final int NPY_PREFIX = 10;
  private static final Pattern GRAPH = Pattern.compile("(?ms)^--- graph\n(.*?)(?=^---|\\z)");
  private static final Pattern RULE = Pattern.compile("(?ms)^rule ([\\w-]+):.*?(?=^rule |^#|\\z)");

  /** ONNX's trees are among its operators. These reach the kernel without the importer's checks. */
  private static final String TREES =
      """
      graph trees(x: f32[n, 3]) -> (y, z) {
        param roots: i32[1, 2] = [[0, 2]]
        param splits: i32[3, 4] = [[0, 1, -1, 1], [2, -2, -3, 0], [1, -4, -1, 0]]
        param thresholds: f32[3] = [0.5, -1, 0]
        param leaves: f32[4, 2] = [[1, 2], [3, 4], [5, 6], [7, 8]]
        y = tree_ensemble(x, roots, splits, thresholds, leaves)
        z = tree_ensemble(x, roots, splits, thresholds, leaves, aggregate="max")
      }
      """;

  private record RuleCase(String rule, String graph) {}

  /** Groups of models, each of which is drawn from as often as the others. */
  private final List<List<byte[]>> models = new ArrayList<>();

  private final List<String> graphs = new ArrayList<>();
  private final List<RuleCase> rules = new ArrayList<>();
  private final List<byte[]> arrays = new ArrayList<>();
  private final OnnxMutator onnx;
  private final TextMutator graphWords;
  private final TextMutator ruleWords;
  private final TextMutator headerWords;

  /** Collects the checkout's files, and the small ONNX files under each of {@code more}. */
  Corpus(Path scratch, List<Path> more) throws IOException {
    List<byte[]> operators = read(SampleModels.operators(scratch));
    operators.addAll(
        Collections.nCopies(
            operators.size() / 10,
            Files.readAllBytes(SampleModels.branching().save(scratch.resolve("b.onnx")))));
    operators.addAll(
        Collections.nCopies(
            operators.size() / 10,
            Files.readAllBytes(SampleModels.generating().save(scratch.resolve("g.onnx")))));
    operators.addAll(
        Collections.nCopies(
            operators.size() / 10,
            Files.readAllBytes(SampleModels.looping().save(scratch.resolve("l.onnx")))));
    models.add(operators);
    for (Path folder : more) {
      models.add(read(find(folder, ".onnx")));
    }
    models.removeIf(List::isEmpty);
    addGraphsAndRules();
    addArrays(scratch.resolve("x.npy"));
    onnx = new OnnxMutator(models.stream().flatMap(List::stream).distinct().toList());
    graphWords = new TextMutator(graphs);
    ruleWords = new TextMutator(rules.stream().map(RuleCase::rule).toList());
    headerWords = new TextMutator(arrays.stream().map(Corpus::header).toList());
  }

  /** Of five mutants, four keep to the structure of their format and one is damaged bytewise. */
  Mutant mutant(Dice dice) {
    boolean bytewise = dice.oneIn(5);
    return switch (dice.below(10)) {
      case 0, 1, 2, 3 -> {
        byte[] model = dice.pick(dice.pick(models));
        yield new Mutant(Kind.ONNX, bytewise ? dice.damage(model) : onnx.mutate(model, dice), "");
      }
      case 4, 5, 6 -> new Mutant(Kind.IR, text(dice.pick(graphs), graphWords, bytewise, dice), "");
      case 7, 8 -> {
        RuleCase use = dice.pick(rules);
        yield new Mutant(Kind.PAT, text(use.rule, ruleWords, bytewise, dice), use.graph);
      }
      default -> {
        byte[] array = dice.pick(arrays);
        yield new Mutant(
            Kind.NPY, bytewise ? dice.damage(array) : withOtherHeader(array, dice), "");
      }
    };
  }

  private static byte[] text(String text, TextMutator words, boolean bytewise, Dice dice) {
    return bytewise ? dice.damage(text.getBytes(UTF_8)) : words.mutate(text, dice).getBytes(UTF_8);
  }

  /** The data mostly gets the length that the new header asks for, if that is small. */
  private byte[] withOtherHeader(byte[] array, Dice dice) {
    String old = header(array);
    String header = headerWords.mutate(old, dice);
    byte[] data = Arrays.copyOfRange(array, NPY_PREFIX + old.length(), array.length);
    double asked =
        Pattern.compile("\\d+")
            .matcher(header)
            .results()
            .mapToDouble(number -> Double.parseDouble(number.group()))
            .reduce(1, (a, b) -> a * b);
    if (asked < MAX_FILE_BYTES && !dice.oneIn(4)) {
      data = Arrays.copyOf(data, (int) asked);
    }
    return withHeader(array, header, data);
  }

  private static byte[] withHeader(byte[] array, String header, byte[] data) {
    return ByteBuffer.allocate(NPY_PREFIX + header.length() + data.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(array, 0, NPY_PREFIX - Short.BYTES)
        .putShort((short) header.length())
        .put(header.getBytes(ISO_8859_1))
        .put(data)
        .array();
  }

  private static String header(byte[] array) {
    int length =
        ByteBuffer.wrap(array).order(ByteOrder.LITTLE_ENDIAN).getShort(NPY_PREFIX - Short.BYTES);
    return new String(array, NPY_PREFIX, length, ISO_8859_1);
  }

  /** Each built-in rule goes with the graph of its golden file. */
  private void addGraphsAndRules() throws IOException {
    Map<String, String> byName = new HashMap<>();
    for (Path golden : find(Path.of("src/test/golden"), ".golden")) {
      Matcher graph = GRAPH.matcher(Files.readString(golden));
      if (graph.find()) {
        graphs.add(graph.group(1).replaceAll("#.*", ""));
        byName.put(golden.getFileName().toString(), graph.group(1));
      }
    }
    graphs.addAll(Collections.nCopies(10, TREES));
    for (long seed = 0; seed < 100; seed++) {
      graphs.add(
          Printer.print(RandomGraphs.grow(seed))
              .replaceAll("(?m)(: f32.*= )weights\\(.*$", "$1glorot(seed=1)")
              .replaceAll("(?m)= weights\\(.*$", "= ones"));
    }
    for (Path file : find(Path.of("../patterns/src/main/resources"), ".pat")) {
      RULE.matcher(Files.readString(file))
          .results()
          .forEach(
              rule ->
                  rules.add(
                      new RuleCase(
                          rule.group().replace(rule.group(1) + ":", "mine:"),
                          byName.get(rule.group(1) + ".golden"))));
    }
  }

  private void addArrays(Path file) throws IOException {
    for (ElementType type : ElementType.values()) {
      for (long[] shape : new long[][] {{}, {5}, {2, 3}, {4, 0}, {2, 3, 4}}) {
        Npy.write(file, new RandomTensors(1).next(type, shape));
        byte[] array = Files.readAllBytes(file);
        String header = header(array);
        byte[] data = Arrays.copyOfRange(array, NPY_PREFIX + header.length(), array.length);
        arrays.add(array);
        arrays.add(
            withHeader(
                array,
                header.replace("False", "True").replace('<', '>').replace("i8", "f8"),
                data));
      }
    }
  }

  private static List<Path> find(Path folder, String extension) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(
              file ->
                  file.toString().endsWith(extension) && file.toFile().length() < MAX_FILE_BYTES)
          .sorted()
          .toList();
    }
  }

  private static List<byte[]> read(List<Path> files) throws IOException {
    List<byte[]> contents = new ArrayList<>();
    for (Path file : files) {
      contents.add(Files.readAllBytes(file));
    }
    return contents;
  }
}

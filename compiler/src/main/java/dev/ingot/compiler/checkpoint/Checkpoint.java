package dev.ingot.compiler.checkpoint;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.SourceText;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * A graph with its parameters, the optimiser's state and the tables' rows, in one ZIP file. The
 * same contents give the same bytes.
 *
 * <pre>{@code
 * Checkpoint checkpoint = Checkpoint.read(Path.of("out/income_epoch4.model"));
 * Tensor w1 = checkpoint.graph().node("w1").orElseThrow().load();
 * }</pre>
 */
public final class Checkpoint {
  public static final String EXTENSION = ".model";

  private static final int FORMAT = 1;
  private static final String MANIFEST = "checkpoint.json";
  private static final String GRAPH = "graph.ir";
  private static final String OPTIMIZER = "optimizer";
  private static final String TABLES = "tables";

  private final Path file;
  private final Manifest manifest;
  private final Graph graph;

  /** Of the entries that are read later, by which a file that has been replaced shows. */
  private final Map<String, Long> checksums = new HashMap<>();

  /** Takes what it needs from an entry. */
  @FunctionalInterface
  public interface Reader {
    void readFrom(InputStream in) throws IOException;
  }

  /** Tells that a file can be read, but is not what any Ingot has written. */
  public static final class DamagedException extends IngotException {
    private static final long serialVersionUID = 1L;

    DamagedException(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private Checkpoint(Path file, ZipFile zip) throws IOException {
    this.file = file;
    for (ZipEntry entry : Collections.list(zip.entries())) {
      check(zip, entry);
    }
    this.manifest = manifest(text(zip, MANIFEST));
    Graph bare =
        GraphParser.parse(new SourceText(file + "/" + GRAPH, text(zip, GRAPH)), Path.of(""));
    Map<Node, Tensor> values = new HashMap<>();
    for (Node parameter : parameters(bare)) {
      Tensor value = Tensor.zeros(parameter.type().element(), parameter.type().sizes());
      try (InputStream in = open(zip, entryOf(parameter))) {
        TensorStream.fill(value, in);
      }
      values.put(parameter, value);
    }
    this.graph =
        bare.withInitializers(node -> Initializer.of(Objects.requireNonNull(values.get(node))));
    for (String name : List.of(OPTIMIZER, TABLES)) {
      checksums.put(name, entry(zip, name).getCrc());
    }
  }

  /** Tells whether a file is named as a checkpoint is. */
  public static boolean isAt(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(EXTENSION);
  }

  /**
   * Checks all of a file, and reads its graph and parameters.
   *
   * @throws IngotException if it is missing, damaged or from a newer Ingot
   */
  public static Checkpoint read(Path file) {
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return new Checkpoint(file, zip);
    } catch (ZipException | EOFException | IllegalArgumentException e) {
      throw new DamagedException(file + ": is damaged, or is no checkpoint: " + e.getMessage(), e);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /**
   * Writes a file that appears whole or not at all, even if the machine fails.
   *
   * @param optimizer writes each array of the state in turn, as little-endian floats
   * @param tables has the graph's tables
   */
  public static void write(
      Path file, Manifest manifest, Graph graph, AtomicFile.Contents optimizer, TableStore tables) {
    JsonObject json = new JsonObject();
    json.addProperty("format", FORMAT);
    json.asMap().putAll(new Gson().toJsonTree(manifest).getAsJsonObject().asMap());
    String bare = bare(graph);
    List<String> names = tableNames(graph);
    AtomicFile.write(
        file,
        out -> {
          ZipOutputStream zip = new ZipOutputStream(out);
          zip.setLevel(Deflater.NO_COMPRESSION);
          begin(zip, MANIFEST).write(json.toString().getBytes(StandardCharsets.UTF_8));
          begin(zip, GRAPH).write(bare.getBytes(StandardCharsets.UTF_8));
          for (Node parameter : parameters(graph)) {
            new TensorStream(parameter.load()).transferTo(begin(zip, entryOf(parameter)));
          }
          optimizer.writeTo(begin(zip, OPTIMIZER));
          begin(zip, TABLES);
          if (!names.isEmpty()) {
            tables.write(zip, Selection.all().withOnlyTables(names));
          }
          zip.close();
        });
  }

  public Path file() {
    return file;
  }

  public Manifest manifest() {
    return manifest;
  }

  /** Returns the forward graph as it was trained, with the values of all its parameters. */
  public Graph graph() {
    return graph;
  }

  /**
   * Returns the graph without its loss, unless that is its only output, and without the inputs that
   * only the loss needs. A classifier of text labels also gives its prediction as text.
   */
  public Graph servingGraph() {
    Graph frozen = withPrediction(graph).withTrainable(Set.of());
    List<Node> served =
        frozen.outputs().stream().filter(output -> !output.name().equals(manifest.loss())).toList();
    return served.isEmpty() ? frozen : Pruning.to(frozen, served);
  }

  /** Returns a graph that also gives the predicted class as text, if the labels were text. */
  public Graph withPrediction(Graph user) {
    ClassNames classes = manifest.classes();
    return classes == null ? user : classes.withPrediction(user);
  }

  /**
   * Tells whether {@code other} is the graph that was trained, whatever the values of its
   * parameters and the order of its statements.
   */
  public boolean hasStructureOf(Graph other) {
    // Both have then been through text.
    return statements(graph).equals(statements(GraphParser.parse(bare(other))));
  }

  /** Replaces the rows of those of its tables that {@code user} has too. */
  public void loadTables(TableStore store, Graph user) {
    List<String> names = tableNames(graph).stream().filter(tableNames(user)::contains).toList();
    if (!names.isEmpty()) {
      readEntry(
          TABLES, in -> store.read(in, file.toString(), Selection.all().withOnlyTables(names)));
    }
  }

  /** Loads the selected tables and keys, and returns those tables. */
  public List<Table> loadTables(TableStore store, Selection selection) {
    if (tableNames(graph).isEmpty()) {
      throw new IngotException(file + ": has no tables");
    }
    List<Table> loaded = new ArrayList<>();
    readEntry(TABLES, in -> loaded.addAll(store.read(in, file.toString(), selection)));
    return loaded;
  }

  /** Passes on the optimiser's state as it was written. */
  public void readOptimizer(Reader reader) {
    readEntry(OPTIMIZER, reader);
  }

  private void readEntry(String name, Reader reader) {
    try (ZipFile zip = new ZipFile(file.toFile());
        InputStream in = new BufferedInputStream(open(zip, name))) {
      if (!Objects.equals(checksums.get(name), entry(zip, name).getCrc())) {
        throw new IngotException(file + ": has been replaced since its parameters were read");
      }
      reader.readFrom(in);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  private Manifest manifest(String text) throws ZipException {
    try {
      JsonObject json = JsonParser.parseString(text).getAsJsonObject();
      int format = json.get("format").getAsInt();
      if (format != FORMAT) {
        throw new IngotException(
            "%s: has checkpoint format %d, but this Ingot reads format %d"
                .formatted(file, format, FORMAT));
      }
      return new Gson().fromJson(json, Manifest.class);
    } catch (IngotException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new ZipException(MANIFEST + " has another form");
    }
  }

  /** A {@link ZipFile} does not check what it reads. */
  private static void check(ZipFile zip, ZipEntry entry) throws IOException {
    try (var in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
      long size = in.transferTo(OutputStream.nullOutputStream());
      if (size != entry.getSize() || in.getChecksum().getValue() != entry.getCrc()) {
        throw new ZipException("the checksum of " + entry.getName() + " does not match");
      }
    }
  }

  private static InputStream open(ZipFile zip, String name) throws IOException {
    return zip.getInputStream(entry(zip, name));
  }

  private static ZipEntry entry(ZipFile zip, String name) throws ZipException {
    ZipEntry entry = zip.getEntry(name);
    if (entry == null) {
      throw new ZipException("it has no entry " + name);
    }
    return entry;
  }

  private static String text(ZipFile zip, String name) throws IOException {
    try (InputStream in = open(zip, name)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  private static OutputStream begin(ZipOutputStream zip, String name) throws IOException {
    ZipEntry entry = new ZipEntry(name);
    entry.setTimeLocal(LocalDateTime.of(2026, 1, 1, 0, 0));
    zip.putNextEntry(entry);
    return zip;
  }

  private static String bare(Graph graph) {
    return Printer.print(graph.withInitializers(node -> new Initializer.Filled(false)));
  }

  private static List<String> statements(Graph graph) {
    return bare(graph).lines().sorted().toList();
  }

  private static List<Node> parameters(Graph graph) {
    return graph.nodes().stream()
        .filter(node -> node.definition() instanceof Definition.Parameter)
        .toList();
  }

  private static List<String> tableNames(Graph graph) {
    return graph.tables().stream().map(Node::name).toList();
  }

  private static String entryOf(Node parameter) {
    return "parameters/" + URLEncoder.encode(parameter.name(), StandardCharsets.UTF_8);
  }
}

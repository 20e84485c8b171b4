package dev.ingot.ir.weights;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/** Where some of a graph's parameters lie in a weights file. */
public final class WeightLayout {
  private final String fileName;
  private final NavigableMap<Long, Node> parameters = new TreeMap<>();
  private final Map<String, Long> offsets = new HashMap<>();

  /** The number of each string in the parameters. The empty one is 0, as a pad fills it in. */
  private final Map<String, Integer> strings = new LinkedHashMap<>(Map.of("", 0));

  /** Where the last weight ends, and the checksums start. */
  private final long end;

  private WeightLayout(Graph graph, String fileName, Predicate<Initializer> stored) {
    this.fileName = fileName;
    long next = WeightFormat.HEADER_BYTES;
    // Branches often have equal weights, which are then stored and packed once.
    Map<Object, Long> places = new HashMap<>();
    boolean shares = graph.hasSubgraphs();
    for (Node node : inOrderOfText(graph)) {
      if (node.definition() instanceof Definition.Parameter parameter
          && stored.test(parameter.initializer())) {
        Object key = shares && node.isConstant() ? List.of(parameter, node.type()) : node;
        Long earlier = places.putIfAbsent(key, next);
        offsets.put(node.name(), earlier == null ? next : earlier);
        if (earlier == null) {
          parameters.put(next, node.type().element() == ElementType.STRING ? numbered(node) : node);
          next += node.type().byteCount() + padding(node);
        }
      }
    }
    this.end = next;
  }

  /** Text declares all of a graph's parameters before any of its subgraphs'. */
  private static List<Node> inOrderOfText(Graph graph) {
    List<Node> nodes = graph.nodes();
    graph
        .nodes()
        .forEach(node -> node.subgraphs().forEach(inner -> nodes.addAll(inOrderOfText(inner))));
    return nodes;
  }

  private Node numbered(Node parameter) {
    Tensor text = parameter.load();
    int[] numbers = new int[text.elementCount()];
    Arrays.setAll(
        numbers, i -> strings.computeIfAbsent(text.getString(i), added -> strings.size()));
    return Node.constant(Tensor.of(numbers, text.shape()));
  }

  /**
   * Returns the strings of the parameters. The file holds each as an {@code i32} index into this.
   */
  public List<String> strings() {
    return List.copyOf(strings.keySet());
  }

  /** Lays out the parameters whose initializer is {@code stored}, in the graph's order. */
  public static WeightLayout of(Graph graph, String fileName, Predicate<Initializer> stored) {
    return new WeightLayout(graph, fileName, stored);
  }

  public String fileName() {
    return fileName;
  }

  public boolean isEmpty() {
    return offsets.isEmpty();
  }

  /** Finds a parameter by its name, so that of a part of the graph is found too. */
  public OptionalLong offset(Node parameter) {
    Long offset = offsets.get(parameter.name());
    return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  /** Returns the length of the file. */
  public long byteCount() {
    return WeightFormat.checkedLength(end);
  }

  /** Returns where the checksums start, which end the file. */
  public long checksumsOffset() {
    return end;
  }

  private static int padding(Node parameter) {
    return Math.floorMod(-parameter.type().byteCount(), WeightFormat.ALIGNMENT);
  }

  /** Returns the bytes of the file. It loads a block of a parameter at a time, as they are read. */
  public InputStream open() {
    return new WeightStream(reader());
  }

  /** Returns the weights by position. */
  public WeightReader reader() {
    return new WeightReader(parameters, end);
  }

  /** Returns the CRC-32 of the file. */
  public long checksum() {
    try (CheckedInputStream in = new CheckedInputStream(open(), new CRC32())) {
      in.transferTo(OutputStream.nullOutputStream());
      return in.getChecksum().getValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.ingot.ir.graph;

import dev.ingot.tensor.TensorStream;
import dev.ingot.tensor.WeightFormat;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/** Where some of a graph's parameters lie in a weights file. */
public final class WeightLayout {
  private final String fileName;
  private final List<Node> parameters = new ArrayList<>();
  private final Map<String, Long> offsets = new HashMap<>();
  private final long byteCount;

  private WeightLayout(Graph graph, String fileName, Predicate<Initializer> stored) {
    this.fileName = fileName;
    long end = WeightFormat.HEADER_BYTES;
    for (Node node : graph.nodes()) {
      if (node.definition() instanceof Definition.Parameter parameter
          && stored.test(parameter.initializer())) {
        parameters.add(node);
        offsets.put(node.name(), end);
        end += byteCount(node) + padding(node);
      }
    }
    this.byteCount = end;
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
    return byteCount;
  }

  private static long byteCount(Node parameter) {
    return parameter.type().elementCount().value() * parameter.type().element().bytes();
  }

  private static int padding(Node parameter) {
    return Math.floorMod(-byteCount(parameter), WeightFormat.ALIGNMENT);
  }

  /** Returns the bytes of the file. It loads one parameter at a time, as they are read. */
  @SuppressWarnings("JdkObsolete") // SequenceInputStream is lazy only over an Enumeration.
  public InputStream open() {
    List<Supplier<InputStream>> parts = new ArrayList<>();
    parts.add(() -> new ByteArrayInputStream(WeightFormat.header(byteCount)));
    for (Node parameter : parameters) {
      parts.add(() -> new TensorStream(parameter.load()));
      parts.add(() -> new ByteArrayInputStream(new byte[padding(parameter)]));
    }
    Iterator<Supplier<InputStream>> rest = parts.iterator();
    return new SequenceInputStream(
        new Enumeration<>() {
          @Override
          public boolean hasMoreElements() {
            return rest.hasNext();
          }

          @Override
          public InputStream nextElement() {
            return rest.next().get();
          }
        });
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

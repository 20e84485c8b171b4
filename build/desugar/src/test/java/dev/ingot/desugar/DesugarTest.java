package dev.ingot.desugar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The oracle is the JVM's own linkage of the same classes. */
class DesugarTest {
  private static final String SOURCE =
      """
      import java.util.*;
      import java.util.function.*;

      public class Sample implements Supplier<List<Object>> {
        record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) {}
        record Empty() {}

        interface Greeter {
          private String name() { return "interface"; }
          default Supplier<String> later() { return () -> name(); }
        }

        private static final class Hidden {
          private final long value;
          private Hidden(long value) { this.value = value; }
          private long value() { return value; }
          Supplier<String> outer(Sample sample) { return sample::secret; }
        }

        private String secret() { return "private"; }
        private static Runnable stateless() { return () -> {}; }
        private static All all(long j, float f, double d, Object o) {
          return new All(true, (byte) -1, 'c', (short) 3, 4, j, f, d, o);
        }

        @Override
        @SuppressWarnings({"unchecked", "rawtypes"})
        public List<Object> get() {
          List<Object> seen = new ArrayList<>();
          long wide = seen.size() + (1L << 40);
          double half = seen.size() + 0.5;
          seen.add(((IntToDoubleFunction) i -> wide + half + i).applyAsDouble(2));
          seen.add(((Function<Integer, Hidden>) Hidden::new).andThen(Hidden::value).apply(7));
          seen.add(((ToDoubleFunction<String>) String::length).applyAsDouble("four"));
          seen.add(((ToLongFunction<Character>) Character::charValue).applyAsLong('a'));
          seen.add(((Function<Character, Long>) Long::reverse).apply('a'));
          seen.add(((IntUnaryOperator) List.of(5, 6)::get).applyAsInt(1));
          seen.add(((IntFunction<String>) Objects::toString).apply(3));
          seen.add(((IntFunction<long[]>) long[]::new).apply(3).length);
          seen.add(((Predicate<Object>) super::equals).test(this));
          ((LongConsumer) Math::abs).accept(1);
          ((Consumer<Object>) seen::add).accept("dropped result");
          seen.add(new Hidden(1).outer(this).get());
          seen.add(new Greeter() {}.later().get());
          seen.add(stateless() == stateless());
          try {
            ((Function) (Function<String, String>) Objects::toString).apply(1);
          } catch (ClassCastException expected) {
            seen.add("refused");
          }
          List<Object> records = Arrays.asList(
              all(1, 0f, 0, "a"), all(1, 0f, 0, new String("a")), all(1L << 32, 0f, 0, "a"),
              all(1, -0f, 0, "a"), all(1, 0f, Double.NaN, null), all(1, 0f, Double.NaN, null),
              new Empty(), new Empty());
          for (Object one : records) {
            seen.add(one.hashCode());
            seen.add(one.equals(null));
            records.forEach(other -> seen.add(one.equals(other)));
          }
          return seen;
        }
      }
      """;

  @TempDir private static Path folder;
  private static Object expected;

  @BeforeAll
  static void compileAndDesugar() throws Exception {
    compile(folder.resolve("Sample.java"), SOURCE);
    expected = run();
    Desugar.rewrite(folder);
  }

  @Test
  void keepsWhatTheCodeDoes() throws Exception {
    assertThat(run()).isEqualTo(expected);
  }

  @Test
  void leavesNoLambdaToLink() throws IOException {
    assertThat(contents().values()).noneMatch(text -> text.contains("LambdaMetafactory"));
  }

  @Test
  void changesNothingTheSecondTime() throws IOException {
    Map<Path, String> once = contents();
    Desugar.rewrite(folder);
    assertThat(contents()).isEqualTo(once);
  }

  @Test
  void deletesTheLambdasOfChangedAndRemovedClasses(@TempDir Path build) throws IOException {
    Path source = build.resolve("Source.java");
    compile(
        source,
        "class Kept { Runnable a = () -> {}, b = () -> {}; } class Gone { Runnable c = () -> {}; }");
    Desugar.rewrite(build);

    Files.delete(build.resolve("Gone.class"));
    compile(source, "class Kept { Runnable a = () -> {}; }");
    Desugar.rewrite(build);

    assertThat(build.toFile().list())
        .containsExactlyInAnyOrder("Source.java", "Kept.class", "Kept$$Lambda0.class");
  }

  private static void compile(Path file, String source) throws IOException {
    Files.writeString(file, source);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "--release", "17", file.toString()))
        .isZero();
  }

  private static Object run() throws Exception {
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      return ((Supplier<?>) loader.loadClass("Sample").getConstructor().newInstance()).get();
    }
  }

  private static Map<Path, String> contents() throws IOException {
    Map<Path, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        contents.put(file, Files.readString(file, StandardCharsets.ISO_8859_1));
      }
    }
    return contents;
  }
}

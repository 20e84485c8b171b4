package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.ingot.compiler.viewer.GraphLayout.BoxSize;
import dev.ingot.compiler.viewer.GraphLayout.Edge;
import dev.ingot.compiler.viewer.GraphLayout.Frame;
import dev.ingot.compiler.viewer.GraphLayout.Point;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ElkTest {
  static Stream<Named<List<List<Integer>>>> graphs() {
    Random random = new Random(1);
    return Stream.of(
        named("one box", graph(1, box -> List.of())),
        named("unconnected", graph(50, box -> box % 2 == 0 ? List.of() : List.of(box - 1))),
        named("long chain", graph(5000, box -> List.of(box - 1))),
        named("ladder", graph(2000, box -> List.of(box - 1, Math.max(0, box - 4)))),
        named("fan", graph(500, box -> box < 499 ? List.of(0) : upTo(499))),
        named("tangle", graph(200, box -> List.of(random.nextInt(box), random.nextInt(box)))));
  }

  @ParameterizedTest
  @MethodSource("graphs")
  void edgesRunDownBetweenBoxesThatDoNotOverlap(List<List<Integer>> reads) {
    GraphLayout layout = arrange(reads);
    List<Frame> frames = layout.frames();
    assertThat(layout.edges()).hasSize(reads.stream().mapToInt(List::size).sum());
    for (Edge edge : layout.edges()) {
      Frame from = frames.get(edge.from());
      Frame to = frames.get(edge.to());
      Point end = edge.points().get(edge.points().size() - 1);
      assertThat(edge.points().get(0).y()).isEqualTo(from.y() + from.height()).isLessThan(to.y());
      assertThat(end.y()).isEqualTo(to.y());
      assertThat(end.x()).isBetween(to.x(), to.x() + to.width());
    }
    for (int i = 0; i < frames.size(); i++) {
      Frame frame = frames.get(i);
      assertThat(frames.subList(0, i).stream().anyMatch(other -> overlap(frame, other))).isFalse();
    }
  }

  @Test
  void leavesOnlyTheLongestEdgesOfAValueThatIsReadEverywhereUnrouted() {
    List<Edge> edges = arrange(graph(2000, box -> List.of(box - 1, 0))).edges();
    assertThat(edges).filteredOn(edge -> edge.to() - edge.from() < 100).allMatch(Edge::routed);
    assertThat(edges).filteredOn(edge -> edge.to() - edge.from() > 200).noneMatch(Edge::routed);
  }

  @Test
  void keepsTheTrunkOfAResidualNetworkStraight() {
    GraphLayout layout =
        arrange(graph(61, box -> box % 3 == 0 ? List.of(box - 3, box - 1) : List.of(box - 1)));
    assertThat(layout.frames().stream().map(frame -> frame.x() + frame.width() / 2).distinct())
        .hasSize(1);
  }

  @Test
  void putsAShortcutBesideTheMainPath() {
    List<Frame> frames =
        arrange(List.of(List.of(), List.of(0), List.of(1), List.of(0), List.of(2, 3))).frames();
    assertThat(Stream.of(0, 1, 2, 4).map(frames::get).map(f -> f.x() + f.width() / 2).distinct())
        .hasSize(1);
  }

  private static List<List<Integer>> graph(int size, IntFunction<List<Integer>> operands) {
    return IntStream.range(0, size)
        .mapToObj(box -> box == 0 ? List.<Integer>of() : operands.apply(box))
        .map(reads -> reads.stream().distinct().toList())
        .toList();
  }

  private static List<Integer> upTo(int end) {
    return IntStream.range(0, end).boxed().toList();
  }

  private static GraphLayout arrange(List<List<Integer>> reads) {
    List<BoxSize> sizes =
        upTo(reads.size()).stream()
            .map(i -> new BoxSize(150 + i % 5 * 40, 28 + i % 4 * 30))
            .toList();
    return Elk.arrange(sizes, reads);
  }

  private static boolean overlap(Frame a, Frame b) {
    return a.x() < b.x() + b.width()
        && b.x() < a.x() + a.width()
        && a.y() < b.y() + b.height()
        && b.y() < a.y() + a.height();
  }
}

package dev.ingot.compiler.viewer;

import java.util.List;

/**
 * Where boxes and edges go, in pixels from the top left corner.
 *
 * @param frames the place of each box
 */
record GraphLayout(int width, int height, List<Frame> frames, List<Edge> edges) {
  record BoxSize(int width, int height) {}

  record Frame(int x, int y, int width, int height) {}

  record Point(int x, int y) {}

  /**
   * A line from a value to its reader.
   *
   * @param routed false for an edge that {@link Layers} left out, which has only its two ends
   */
  record Edge(int from, int to, boolean routed, List<Point> points) {}
}

package dev.ingot.samples.ocr;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.geom.Point2D;
import java.awt.image.BufferedImage;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A rectangle in a picture, in pixels.
 *
 * @param x its middle, from the left
 * @param y its middle, from the top
 * @param angle the direction of its width, in which its text is read, in radians clockwise
 */
record BoundingBox(double x, double y, double width, double height, double angle) {
  /** A box that is this much higher than wide holds a line on its side, and not one letter. */
  private static final double ON_ITS_SIDE = 1.5;

  /** Returns about the smallest box around some points, to within half a degree. */
  static BoundingBox around(List<Point2D> points) {
    BoundingBox box =
        IntStream.range(-90, 90)
            .mapToObj(halfDegrees -> around(points, Math.toRadians(halfDegrees / 2.0)))
            .min(Comparator.comparingDouble(each -> each.width * each.height))
            .orElseThrow();
    return box.height < ON_ITS_SIDE * box.width
        ? box
        : new BoundingBox(
            box.x,
            box.y,
            /* width= */ box.height,
            /* height= */ box.width,
            box.angle + Math.PI / 2);
  }

  private static BoundingBox around(List<Point2D> points, double angle) {
    double cos = Math.cos(angle);
    double sin = Math.sin(angle);
    DoubleSummaryStatistics along = new DoubleSummaryStatistics();
    DoubleSummaryStatistics across = new DoubleSummaryStatistics();
    for (Point2D point : points) {
      along.accept(point.getX() * cos + point.getY() * sin);
      across.accept(point.getY() * cos - point.getX() * sin);
    }
    double u = (along.getMin() + along.getMax()) / 2;
    double v = (across.getMin() + across.getMax()) / 2;
    return new BoundingBox(
        u * cos - v * sin,
        u * sin + v * cos,
        along.getMax() - along.getMin(),
        across.getMax() - across.getMin(),
        angle);
  }

  BoundingBox grownBy(double margin) {
    return new BoundingBox(x, y, width + 2 * margin, height + 2 * margin, angle);
  }

  BoundingBox upsideDown() {
    return new BoundingBox(x, y, width, height, angle + Math.PI);
  }

  /** Returns what this covers of a picture, turned so that it reads from left to right. */
  BufferedImage cutFrom(BufferedImage picture) {
    BufferedImage strip =
        new BufferedImage(
            (int) Math.max(1, Math.round(width)),
            (int) Math.max(1, Math.round(height)),
            BufferedImage.TYPE_INT_RGB);
    Graphics2D pen = strip.createGraphics();
    pen.setColor(Color.WHITE);
    pen.fillRect(0, 0, strip.getWidth(), strip.getHeight());
    pen.setRenderingHint(
        RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BICUBIC);
    pen.translate(strip.getWidth() / 2.0, strip.getHeight() / 2.0);
    pen.rotate(-angle);
    pen.translate(-x, -y);
    pen.drawImage(picture, 0, 0, null);
    pen.dispose();
    return strip;
  }
}

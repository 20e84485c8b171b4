package dev.ingot.samples.ocr;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The text in one box. */
record Phrase(BoundingBox box, String text) {
  /** Joins phrases into lines, from the top of the page down, however the page is turned. */
  static List<String> lines(List<Phrase> phrases) {
    double angle =
        Math.atan2(
            phrases.stream()
                .mapToDouble(each -> each.box.width() * Math.sin(each.box.angle()))
                .sum(),
            phrases.stream()
                .mapToDouble(each -> each.box.width() * Math.cos(each.box.angle()))
                .sum());
    ToDoubleFunction<Phrase> right =
        each -> each.box.x() * Math.cos(angle) + each.box.y() * Math.sin(angle);
    ToDoubleFunction<Phrase> down =
        each -> each.box.y() * Math.cos(angle) - each.box.x() * Math.sin(angle);

    List<List<Phrase>> lines = new ArrayList<>();
    double bottom = Double.NEGATIVE_INFINITY;
    for (Phrase phrase : phrases.stream().sorted(Comparator.comparingDouble(down)).toList()) {
      if (down.applyAsDouble(phrase) > bottom) {
        lines.add(new ArrayList<>());
        bottom = down.applyAsDouble(phrase) + phrase.box.height() / 2;
      }
      lines.get(lines.size() - 1).add(phrase);
    }
    return lines.stream()
        .map(
            line ->
                line.stream()
                    .sorted(Comparator.comparingDouble(right))
                    .map(Phrase::text)
                    .collect(Collectors.joining(" ")))
        .toList();
  }
}

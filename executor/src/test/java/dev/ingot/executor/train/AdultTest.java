package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.tensor.AtomicFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Trains and scores the census data of {@code ../shared}, by its own files. Skipped without it. */
class AdultTest {
  private static final Path ADULT = Path.of("../../shared/data/adult");

  @Test
  void reachesTheReferenceAuc(@TempDir Path copy) throws IOException {
    assumeTrue(Files.isDirectory(ADULT), "there is no " + ADULT);
    try (Stream<Path> files = Files.walk(ADULT)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        AtomicFile.write(copy.resolve(ADULT.relativize(file)), out -> Files.copy(file, out));
      }
    }
    JobOptions options = JobOptions.defaults().withListener(new JobListener() {});
    Job.parse(copy.resolve("train.conf"), options).run();
    Job.parse(copy.resolve("score.conf"), options).run();

    List<double[]> ranked = new ArrayList<>();
    for (String part : List.of("part-0", "part-1")) {
      Files.readAllLines(copy.resolve("out/scores").resolve(part))
          .forEach(
              line ->
                  ranked.add(
                      Stream.of(line.split("\t")).mapToDouble(Double::parseDouble).toArray()));
    }
    // A tie counts against the model.
    ranked.sort(
        Comparator.<double[]>comparingDouble(row -> row[0]).thenComparingDouble(row -> -row[1]));
    double negatives = 0;
    double ordered = 0;
    for (double[] row : ranked) {
      ordered += row[1] * negatives;
      negatives += 1 - row[1];
    }
    assertThat(ranked).hasSize(6513);
    assertThat(ordered / negatives / (ranked.size() - negatives)).isGreaterThanOrEqualTo(0.930);
  }
}

package dev.ingot.benchmarks.jobs;

import dev.ingot.tensor.AtomicFile;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/**
 * A folder with a scoring job over seeded MultiSlot lines. A line has a label, five floats, an
 * unused number and 9 to 12 keys, in about 290 bytes.
 */
public final class ClickLogs {
  static final int BATCH = 128;
  static final int DENSE = 5;

  private static final int FILES = 8;
  private static final int DISTINCT_LINES = 125_000;
  private static final String MODEL =
      """
      graph clicks(label: f32[n, 1], dense: f32[n, 5], ids: u64[n, *]) -> (p, loss) {
        table fields: f32[8]
        param w1: f32[64, 13] = glorot(seed=1)
        param w2: f32[32, 64] = glorot(seed=2)
        param w3: f32[1, 32] = glorot(seed=3)
        x = concat(embedding_bag(fields, ids, combine="sum"), dense, axis=1)
        logit = linear(relu(linear(relu(linear(x, w1)), w2)), w3)
        p = sigmoid(logit)
        loss = sigmoid_cross_entropy(logit, label)
      }
      """;
  private static final String FEED =
      """
      multi_slot_desc {
        slots { name: "label" type: "float" is_dense: true is_used: true shape: 1 }
        slots { name: "dense" type: "float" is_dense: true is_used: true shape: 5 }
        slots { name: "row" type: "uint64" }
        slots { name: "ids" type: "uint64" is_used: true }
      }
      """;
  private static final String JOB =
      """
      base_param {
        thread_num: %d batch_size: %d filelist: "list" datafeed_class: "MultiSlotDataFeed"
        init_prog_file: "model.ir" inspect_var_name: "loss"
      }
      data_feed_file: "feed.conf"
      score { outputs: "p" outputs: "label" path: "out" }
      """;

  private final Path folder;
  private final List<Path> files = new ArrayList<>();

  /** Writes the files, which share the lines equally. A long file repeats its first lines. */
  public ClickLogs(Path folder, int lines) {
    this.folder = folder;
    AtomicFile.write(folder.resolve("model.ir"), MODEL);
    AtomicFile.write(folder.resolve("feed.conf"), FEED);
    for (int i = 0; i < FILES; i++) {
      int count = lines / FILES + (i < lines % FILES ? 1 : 0);
      List<byte[]> distinct = lines(new SplittableRandom(i), Math.min(count, DISTINCT_LINES));
      files.add(folder.resolve("part-" + i));
      AtomicFile.write(
          files.get(i),
          out -> {
            for (int line = 0; line < count; line++) {
              out.write(distinct.get(line % distinct.size()));
            }
          });
    }
    AtomicFile.write(
        folder.resolve("list"),
        files.stream().map(file -> file.getFileName() + "\n").collect(Collectors.joining()));
  }

  /** Writes the job file for this many workers. */
  Path job(int workers) {
    AtomicFile.write(folder.resolve("job.conf"), JOB.formatted(workers, BATCH));
    return folder.resolve("job.conf");
  }

  Path model() {
    return folder.resolve("model.ir");
  }

  Path results() {
    return folder.resolve("out");
  }

  List<Path> files() {
    return files;
  }

  private static List<byte[]> lines(SplittableRandom random, int count) {
    List<String> keys = random.longs(1000).mapToObj(Long::toUnsignedString).toList();
    List<byte[]> lines = new ArrayList<>();
    for (int row = 0; row < count; row++) {
      StringBuilder line = new StringBuilder("1 " + random.nextInt(2) + " " + DENSE);
      for (int i = 0; i < DENSE; i++) {
        line.append(' ').append(BigDecimal.valueOf(random.nextInt(-3000, 3000), 3));
      }
      int ids = random.nextInt(10) == 0 ? random.nextInt(9, 12) : 12;
      line.append(" 1 ").append(row).append(' ').append(ids);
      for (int i = 0; i < ids; i++) {
        line.append(' ').append(keys.get(random.nextInt(keys.size())));
      }
      lines.add(line.append('\n').toString().getBytes(StandardCharsets.US_ASCII));
    }
    return lines;
  }
}

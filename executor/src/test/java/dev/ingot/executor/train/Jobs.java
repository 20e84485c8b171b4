package dev.ingot.executor.train;

import dev.ingot.executor.Folder;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The files of small training jobs. */
public final class Jobs {
  /** The label is told by the first key, so only a table that learns can predict it. */
  static final String MODEL =
      """
      graph clicks(label: f32[n, 1], x: f32[n, 2], ids: u64[n, *]) -> (p, loss) {
        table rows: f32[4]
        param w: f32[1, 6] = glorot(seed=1)
        param b: f32[1] = zeros
        param spare: f32[1] = ones
        logit = linear(concat(embedding_bag(rows, ids, combine="sum"), x, axis=1), w, b)
        p = mul(sigmoid(logit), spare)
        loss = sigmoid_cross_entropy(logit, label)
      }
      """;

  private Jobs() {}

  static Folder clicks(Path root) {
    Folder folder = new Folder(root);
    folder.write("model.ir", MODEL);
    folder.write(
        "feed.conf",
        Folder.FEED.replace(
            "name: \"row\" type: \"uint64\"", "name: 'ids' type: 'uint64' is_used: true"));
    folder.data("a", lines(1), "b", lines(2));
    return folder;
  }

  /**
   * Writes a job with further fields of {@code base_param} and of {@code train}, and further
   * blocks.
   */
  public static void train(Folder folder, String base, String train, String blocks) {
    folder.write(
        "job.conf",
        """
        base_param { filelist: "list" model_path: "out" %s %s %s
          %s }
        data_feed_file: "feed.conf"
        train { loss: "loss" %s }
        %s
        """
            .formatted(
                base.contains("datafeed_class") ? "" : "datafeed_class: 'MultiSlotDataFeed'",
                base.contains("init_prog_file") ? "" : "init_prog_file: 'model.ir'",
                base.contains("model_prefix") ? "" : "model_prefix: 'm'",
                base,
                train,
                blocks));
  }

  /** Three kinds that one number tells apart, sorted by kind, in a CSV file for each. */
  static Folder kinds(Path root) {
    Folder folder = new Folder(root);
    folder.write(
        "model.ir",
        """
        graph kinds(x: f32[n, 1]) -> (logits) {
          param w: f32[3, 1] = zeros
          param b: f32[3] = zeros
          logits = linear(x, w, b)
        }
        """);
    folder.write("feed.conf", "name: 'CsvDataFeed' batch_size: 8");
    folder.data("a", rows("small", -3), "b", rows("medium", 0), "c", rows("large", 3));
    return folder;
  }

  private static String rows(String kind, int centre) {
    return IntStream.range(0, 200)
        .mapToObj(i -> "%s%d,%s,%s\n".formatted(kind, i, centre + (i - 100) / 200.0, kind))
        .collect(Collectors.joining("", "id,x,kind\n", ""));
  }

  private static String lines(int seed) {
    Random random = new Random(seed);
    return random
        .ints(300, 0, 10)
        .mapToObj(
            key ->
                "1 %d 2 %d %s 2 %s %s\n"
                    .formatted(
                        key % 2,
                        key,
                        Long.toUnsignedString(-1 - random.nextInt(5)),
                        random.nextFloat(),
                        random.nextFloat()))
        .collect(Collectors.joining());
  }
}

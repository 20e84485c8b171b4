package dev.ingot.contracts.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.conf.JobFile;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** Reads a {@code textproto} block: a job file, some blocks of one, or a feed file. */
final class JobText {
  private static final String FOLDER = "samples/flowers/";

  private static final Map<String, String> FEEDS =
      Map.of(
          "multi_slot_desc", "MultiSlotDataFeed",
          "csv_desc", "CsvDataFeed",
          "npy_desc", "NpyDataFeed");

  private static final String BASE =
      "base_param { filelist: 'files.list' init_prog_file: 'model.ir' datafeed_class: '%s' %s }\n";

  private JobText() {}

  /** Completes the text to a job beside the flowers' data, in which every field has an effect. */
  static void parse(String text, Checkout checkout) throws IOException {
    Optional<String> feed = FEEDS.keySet().stream().filter(text::contains).findFirst();
    String job = text;
    if (feed.isPresent()) {
      checkout.write(FOLDER + "block.feed", text);
      job = BASE.formatted(FEEDS.get(feed.get()), "");
      job += "data_feed_file: 'block.feed' score { path: 'out' }";
    } else if (!has(text, "base_param")) {
      boolean scores = has(text, "score");
      job += BASE.formatted("CsvDataFeed", scores ? "" : "model_path: 'out' model_prefix: 'm'");
      job += scores || has(text, "train") ? "" : "train { loss: 'loss' }";
    }
    assertThat(JobFile.read(checkout.write(FOLDER + "block.conf", job)).notices()).isEmpty();
  }

  private static boolean has(String text, String block) {
    return text.lines().anyMatch(line -> line.startsWith(block + " {"));
  }
}

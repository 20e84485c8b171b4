package dev.ingot.executor;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** A folder with a job's files, and what its runs have reported. */
public final class Folder implements JobListener {
  /** The sum of two numbers, and its distance from a label. */
  public static final String MODEL =
      """
      graph net(label: f32[n, 1], x: f32[n, 2]) -> (y, loss) {
        y = reduce_sum(x, axes=[1])
        loss = abs(sub(y, label))
      }
      """;

  public static final String FEED =
      """
      multi_slot_desc {
        slots { name: "label" type: "float" is_dense: true is_used: true shape: 1 }
        slots { name: "row" type: "uint64" }
        slots { name: "x" type: "float" is_dense: true is_used: true shape: 2 }
      }
      """;

  public final List<String> notices = new ArrayList<>();
  public final List<Progress> progress = new ArrayList<>();
  private final Path root;

  /** Starts with a job that writes {@code y} to {@code out}, and has no data yet. */
  public Folder(Path root) {
    this.root = root;
    write("model.ir", MODEL);
    write("feed.conf", FEED);
    job("", "outputs: 'y'");
  }

  /** Writes the job file, with further fields of {@code base_param} and of {@code score}. */
  public void job(String base, String score) {
    write(
        "job.conf",
        """
        base_param {
          filelist: "list" %s %s
          %s
        }
        data_feed_file: "feed.conf"
        score { path: "out" %s }
        """
            .formatted(
                base.contains("datafeed_class") ? "" : "datafeed_class: 'MultiSlotDataFeed'",
                base.contains("init_prog_file") ? "" : "init_prog_file: 'model.ir'",
                base,
                score));
  }

  /** Writes data files from pairs of a name and a text, and a list of them. */
  public void data(String... namesAndTexts) {
    StringJoiner list = new StringJoiner("\n");
    for (int i = 0; i < namesAndTexts.length; i += 2) {
      write(namesAndTexts[i], namesAndTexts[i + 1]);
      list.add(namesAndTexts[i]);
    }
    write("list", list.toString());
  }

  public Path path(String name) {
    return root.resolve(name);
  }

  /** Writes a file, gzipped if its name says so. */
  public Path write(String name, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    AtomicFile.write(path(name), out -> out.write(name.endsWith(".gz") ? gzip(bytes) : bytes));
    return path(name);
  }

  public String read(String name) {
    try (InputStream in = Files.newInputStream(path(name))) {
      byte[] bytes = (name.endsWith(".gz") ? new GZIPInputStream(in) : in).readAllBytes();
      return new String(bytes, StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Job parse() {
    return Job.parse(path("job.conf"), JobOptions.defaults().withListener(this));
  }

  /** Runs the job as {@code --overwrite} does. */
  public List<Summary> overwrite() {
    JobOptions options = JobOptions.defaults().withListener(this).withOverwrite(true);
    return Job.parse(path("job.conf"), options).run();
  }

  /** Reads the job file, and keeps its notices. */
  public JobFile file() {
    JobFile file = JobFile.read(path("job.conf"));
    file.notices().forEach(this::notice);
    return file;
  }

  public Summary run() {
    return parse().run().get(0);
  }

  /** Returns the message of a failure, with paths from this folder. */
  public String failure(Runnable action) {
    try {
      action.run();
    } catch (IngotException e) {
      return e.getMessage().replace(root + File.separator, "");
    }
    throw new AssertionError("nothing failed");
  }

  @Override
  public void notice(String text) {
    notices.add(text.replace(root + File.separator, ""));
  }

  @Override
  public void progress(Progress state) {
    progress.add(state);
  }

  public static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }
}

package dev.ingot.spark.shipping;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFiles;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.classic.SparkSession;

/** Where an executor finds a compiled model. */
public sealed interface ModelSource extends Serializable {
  Model load(LoadOptions options);

  /** A generated class among the application's own jars. */
  record OnClassPath(Class<? extends Model> type) implements ModelSource {
    @Override
    public Model load(LoadOptions options) {
      return ModelJar.instantiate(type, options);
    }
  }

  /** A jar that Spark copies to each executor. */
  record Jar(String name) implements ModelSource {
    /** From Spark 4 on, the tasks of a SQL session get only the files that were added within it. */
    public static Jar send(Dataset<?> rows, Path file) {
      SparkContext spark = rows.sparkSession().sparkContext();
      return spark.version().startsWith("3.") ? send(spark, file) : WithinSession.send(rows, file);
    }

    /** This is a class of its own, as it links against what Spark 3 lacks. */
    private static final class WithinSession {
      static Jar send(Dataset<?> rows, Path file) {
        SparkSession session = (SparkSession) rows.sparkSession();
        return session
            .artifactManager()
            .withResources(() -> Jar.send(session.sparkContext(), file));
      }
    }

    /** Spark knows files by name alone, so a copy gets a name made of its contents. */
    public static synchronized Jar send(SparkContext spark, Path file) {
      try (InputStream in = Files.newInputStream(file)) {
        String name = "ingot-" + DigestUtils.sha256Hex(in) + ".jar";
        Path copy = Path.of(SparkFiles.getRootDirectory(), "ingot", name);
        if (!Files.exists(copy)) {
          AtomicFile.write(copy, out -> Files.copy(file, out));
        }
        spark.addFile(copy.toUri().toString());
        return new Jar(name);
      } catch (IOException e) {
        throw IngotException.reading(file, e);
      }
    }

    @Override
    public Model load(LoadOptions options) {
      return ModelJar.open(find()).load(options);
    }

    /**
     * A session's files lie in a folder of its own, which {@code SparkFiles.get} does not know in a
     * task. Any copy will do, as the name is that of the contents.
     */
    private Path find() {
      Path root = Path.of(SparkFiles.getRootDirectory());
      try (Stream<Path> entries = Files.list(root)) {
        return entries
            .map(folder -> folder.resolve(name))
            .filter(Files::exists)
            .findFirst()
            .orElse(root.resolve(name));
      } catch (IOException e) {
        throw IngotException.reading(root, e);
      }
    }
  }
}

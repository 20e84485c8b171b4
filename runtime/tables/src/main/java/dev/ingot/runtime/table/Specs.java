package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jetbrains.annotations.ApiStatus;

/**
 * The bytes of a {@link TableSpec} in a file and on a server, and what it says of a table's
 * contents.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class Specs {
  private static final int SPARSE = 1;
  private static final int DENSE = 2;

  private static final int SGD = 1;
  private static final int ADAGRAD = 2;
  private static final int ADAM = 3;

  private Specs() {}

  /** Tells whether the contents of one table fit into the other. */
  public static boolean fit(TableSpec one, TableSpec other) {
    if (one instanceof TableSpec.Dense a && other instanceof TableSpec.Dense b) {
      return a.parts().equals(b.parts())
          && a.optimizer().getClass() == b.optimizer().getClass()
          && a.optimizer().stateArrays() == b.optimizer().stateArrays();
    }
    return one instanceof TableSpec.Sparse a
        && other instanceof TableSpec.Sparse b
        && a.width() == b.width();
  }

  /** Describes what the contents depend on, such as {@code sparse, with rows of 8 weights}. */
  public static String layout(TableSpec spec) {
    return spec instanceof TableSpec.Dense dense
        ? "dense, with " + dense.parts() + " under " + dense.optimizer()
        : "sparse, with rows of " + ((TableSpec.Sparse) spec).width() + " weights";
  }

  public static byte[] encode(TableSpec spec) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeUTF(spec.name());
      out.writeInt(spec.settings().changes().size());
      for (var change : spec.settings().changes().entrySet()) {
        out.writeUTF(change.getKey().toString());
        out.writeUTF(change.getValue());
      }
      if (spec instanceof TableSpec.Dense dense) {
        out.writeByte(DENSE);
        out.writeInt(dense.parts().size());
        for (TableSpec.Part part : dense.parts()) {
          out.writeUTF(part.name());
          out.writeInt(part.size());
        }
        write(dense.optimizer(), out);
      } else {
        out.writeByte(SPARSE);
        out.writeInt(((TableSpec.Sparse) spec).width());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Reads a spec, or throws an {@link IngotException} that names {@code place}. */
  public static TableSpec decode(byte[] bytes, String place) {
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
      String name = in.readUTF();
      TableSettings settings = TableSettings.defaults();
      for (int left = in.readInt(); left > 0; left--) {
        settings = settings.with(TableSetting.named(in.readUTF()), in.readUTF());
      }
      return switch (in.readByte()) {
        case SPARSE -> new TableSpec.Sparse(name, in.readInt(), settings);
        case DENSE -> new TableSpec.Dense(name, readParts(in), readOptimizer(in), settings);
        default -> throw new IngotException("its kind is unknown");
      };
    } catch (IOException e) {
      throw new IngotException(place + ": the definition of a table is damaged", e);
    } catch (IngotException e) {
      throw new IngotException(place + ": a table cannot be defined: " + e.getMessage(), e);
    }
  }

  private static void write(Optimizer optimizer, DataOutput out) throws IOException {
    if (optimizer instanceof Optimizer.Sgd sgd) {
      write(out, SGD, sgd.learningRate(), sgd.momentum());
    } else if (optimizer instanceof Optimizer.AdaGrad adaGrad) {
      write(out, ADAGRAD, adaGrad.learningRate(), adaGrad.epsilon());
    } else {
      Optimizer.Adam adam = (Optimizer.Adam) optimizer;
      write(out, ADAM, adam.learningRate(), adam.beta1(), adam.beta2(), adam.epsilon());
    }
  }

  private static void write(DataOutput out, int rule, float... numbers) throws IOException {
    out.writeByte(rule);
    for (float number : numbers) {
      out.writeFloat(number);
    }
  }

  private static Optimizer readOptimizer(DataInput in) throws IOException {
    return switch (in.readByte()) {
      case SGD -> new Optimizer.Sgd(in.readFloat(), in.readFloat());
      case ADAGRAD -> new Optimizer.AdaGrad(in.readFloat(), in.readFloat());
      case ADAM ->
          new Optimizer.Adam(in.readFloat(), in.readFloat(), in.readFloat(), in.readFloat());
      default -> throw new IngotException("its optimiser is unknown");
    };
  }

  private static List<TableSpec.Part> readParts(DataInput in) throws IOException {
    List<TableSpec.Part> parts = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      parts.add(new TableSpec.Part(in.readUTF(), in.readInt()));
    }
    return parts;
  }
}

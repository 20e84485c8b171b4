package dev.ingot.spark;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.Serializable;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * An output as a column.
 *
 * @param scalar whether an example is sure to have one element. Else they form one flat array.
 */
record OutputColumn(String output, ElementType type, boolean scalar) implements Serializable {
  static OutputColumn of(TensorSpec spec, boolean batched) {
    if (batched && spec.axes().isEmpty()) {
      throw new IngotException(
          "the output " + spec + " has no axis for the rows; choose others with withOutput");
    }
    boolean scalar = spec.axes().stream().skip(batched ? 1 : 0).allMatch(Axis.fixed(1)::equals);
    return new OutputColumn(spec.name(), spec.elementType(), scalar);
  }

  StructType addTo(StructType schema, String column) {
    if (Stream.of(schema.fieldNames()).anyMatch(column::equalsIgnoreCase)) {
      throw new IngotException(
          "there is a column %s already; give the output %s another with withOutput"
              .formatted(column, output));
    }
    DataType element =
        switch (type) {
          case F32, F16, BF16 -> DataTypes.FloatType;
          case F64 -> DataTypes.DoubleType;
          case STRING -> DataTypes.StringType;
          case BOOL -> DataTypes.BooleanType;
          case I64, I32, I16, I8, U64, U32, U16, U8 -> DataTypes.LongType;
        };
    return schema.add(column, scalar ? element : DataTypes.createArrayType(element, false), false);
  }

  /** Returns the cell of one example, from the results of a call on {@code rows} of them. */
  Object cell(Map<String, Tensor> results, int example, int rows) {
    Tensor tensor = Objects.requireNonNull(results.get(output));
    if (tensor.size(0) != rows) {
      throw new IngotException(
          "the output %s must have a row for each example, but is %s for %d examples; withoutBatches() makes a call for each"
              .formatted(output, tensor, rows));
    }
    if (scalar) {
      return element(tensor, example);
    }
    int width = tensor.elementCount() / rows;
    Tensor row = tensor.range(example * width, width);
    return switch (type) {
      case F32, F16, BF16 -> row.toFloatArray();
      case F64 -> row.toDoubleArray();
      case STRING -> row.toStringArray();
      case BOOL -> IntStream.range(0, width).mapToObj(i -> element(row, i)).toArray();
      case I64, I32, I16, I8, U64, U32, U16, U8 -> row.toLongArray();
    };
  }

  private Object element(Tensor tensor, int index) {
    return switch (type) {
      case F32, F16, BF16 -> (float) tensor.getDouble(index);
      case F64 -> tensor.getDouble(index);
      case STRING -> tensor.getString(index);
      case BOOL -> tensor.getLong(index) != 0;
      case I64, I32, I16, I8, U64, U32, U16, U8 -> tensor.getLong(index);
    };
  }
}

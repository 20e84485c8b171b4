package dev.ingot.spark;

import dev.ingot.executor.feed.Column;
import dev.ingot.executor.feed.Field;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;

/**
 * A column that feeds an input: numbers or strings, or arrays of them to any depth.
 *
 * @param depth how many arrays lie within each other
 * @param takesNull whether a null is a missing value: NaN, or the empty string
 */
record InputColumn(Field field, String name, int index, int depth, boolean takesNull)
    implements Serializable {
  private static final Set<DataType> INTEGERS =
      Set.of(DataTypes.ByteType, DataTypes.ShortType, DataTypes.IntegerType, DataTypes.LongType);

  /** Finds a column as Spark does: by its exact name, or else in another case. */
  static InputColumn of(
      TensorSpec spec, Field field, String column, StructType schema, boolean nullAsMissing) {
    List<String> names = List.of(schema.fieldNames());
    List<String> found =
        names.stream()
            .filter(names.contains(column) ? column::equals : column::equalsIgnoreCase)
            .toList();
    if (found.size() != 1) {
      throw new IngotException(
          "the input %s needs one column %s, but the columns are %s"
              .formatted(spec, column, names));
    }
    int index = names.indexOf(found.get(0));
    DataType whole = schema.fields()[index].dataType();
    DataType element = whole;
    int depth = 0;
    while (element instanceof ArrayType array) {
      depth++;
      element = array.elementType();
    }
    boolean suits =
        spec.elementType() == ElementType.STRING
            ? element.equals(DataTypes.StringType)
            : element.equals(DataTypes.BooleanType)
                || (spec.elementType().isFloat()
                    ? element instanceof NumericType
                    : INTEGERS.contains(element));
    if (!suits) {
      throw new IngotException(
          "column %s is %s, which cannot feed the input %s"
              .formatted(column, whole.simpleString(), spec));
    }
    boolean hasMissing = spec.elementType().isFloat() || spec.elementType() == ElementType.STRING;
    return new InputColumn(field, column, index, depth, nullAsMissing && hasMissing);
  }

  /** Returns the sizes of a row's arrays, from the outermost in. */
  List<Long> shape(Row row) {
    List<Long> shape = new ArrayList<>();
    Object value = row.get(index);
    while (value instanceof Seq<?> array) {
      shape.add((long) array.length());
      value = array.length() == 0 ? 0 : array.iterator().next();
    }
    if (value == null && (!takesNull || shape.size() < depth)) {
      throw nullError();
    }
    return shape;
  }

  /** Returns the input, with the sizes that examples of this shape give it. */
  Field fit(List<Long> shape) {
    return field
        .fit(shape)
        .orElseThrow(
            () -> error("has the shape " + shape + ", which does not fit the input " + field));
  }

  /** Adds the numbers of a row, whose arrays must all agree with its {@code shape}. */
  void add(Row row, List<Long> shape, Column target) {
    add(row.get(index), shape, 0, target);
  }

  private void add(@Nullable Object value, List<Long> shape, int axis, Column target) {
    if (value instanceof Seq<?> array) {
      if (array.length() != shape.get(axis)) {
        throw error(
            "has arrays of the lengths "
                + shape.get(axis)
                + " and "
                + array.length()
                + " side by side");
      }
      for (var elements = array.iterator(); elements.hasNext(); ) {
        Object element = elements.next();
        add(element, shape, axis + 1, target);
      }
    } else if (value == null) {
      addMissing(axis, target);
    } else if (value instanceof String text) {
      target.addString(text);
    } else {
      add(value instanceof Boolean flag ? (flag ? 1 : 0) : (Number) value, target);
    }
  }

  /** A null in the place of a whole array has no length to fill. */
  private void addMissing(int axis, Column target) {
    if (!takesNull || axis < depth) {
      throw nullError();
    }
    if (field.type() == ElementType.STRING) {
      target.addString("");
    } else {
      target.addDouble(Double.NaN);
    }
  }

  private IngotException nullError() {
    boolean wouldHelp =
        !takesNull && (field.type().isFloat() || field.type() == ElementType.STRING);
    return error("has a null" + (wouldHelp ? "; withNullAsMissing(true) passes it on" : ""));
  }

  private void add(Number number, Column target) {
    if (field.type() == ElementType.F32) {
      target.addFloat(number.floatValue());
    } else if (field.type().isFloat()) {
      target.addDouble(number.doubleValue());
    } else if (field.holds(number.longValue())) {
      target.addInteger(number.longValue());
    } else {
      throw error("has " + number + ", which is out of the range of " + field.type());
    }
  }

  private IngotException error(String fault) {
    return new IngotException("column " + name + " " + fault);
  }
}

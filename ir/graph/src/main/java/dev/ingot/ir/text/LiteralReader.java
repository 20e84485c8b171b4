package dev.ingot.ir.text;

import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.text.grammar.IrParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.SourceFile;
import java.math.BigInteger;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Reads the parts of a graph's text that name no value: types, sizes, attributes and initializers.
 */
final class LiteralReader {
  private final SourceText source;
  private final Syntax syntax;
  private final Path folder;

  LiteralReader(SourceText source, Path folder) {
    this.source = source;
    this.syntax = new Syntax(source);
    this.folder = folder;
  }

  static String name(IrParser.NameContext name) {
    return Names.unquote(name.getText());
  }

  TensorType type(IrParser.TypeContext type) {
    String written = type.element.getText();
    ElementType element =
        ElementType.named(written)
            .orElseThrow(
                () ->
                    source.error(
                        type.element,
                        "unknown element type "
                            + written
                            + "; there are "
                            + Arrays.toString(ElementType.values())));
    List<Dim> shape =
        type.axis().stream()
            .map(axis -> axis.ragged != null ? Dim.RAGGED : size(axis.size()))
            .toList();
    return syntax.at(type.start, () -> new TensorType(element, shape));
  }

  AttributeValue value(IrParser.ValueContext value) {
    if (value.STRING() != null) {
      return new AttributeValue.TextValue(Names.unquote(value.getText()));
    }
    if (value.flag() != null) {
      return new AttributeValue.FlagValue(Boolean.parseBoolean(value.getText()));
    }
    if (value.real() != null) {
      return new AttributeValue.RealValue(syntax.real(value.start, value.getText()));
    }
    return value.list != null
        ? new AttributeValue.ListValue(value.value().stream().map(this::value).toList())
        : new AttributeValue.SizeValue(size(value.size()));
  }

  Dim size(IrParser.SizeContext size) {
    return syntax.at(
        size.start,
        () -> {
          List<IrParser.ProductContext> terms = size.product();
          Dim sum = product(terms.get(0));
          for (int i = 1; i < terms.size(); i++) {
            Dim term = product(terms.get(i));
            sum =
                size.operators.get(i - 1).getText().equals("+") ? sum.plus(term) : sum.minus(term);
          }
          return sum;
        });
  }

  private Dim product(IrParser.ProductContext product) {
    List<IrParser.FactorContext> factors = product.factor();
    Dim result = factor(factors.get(0));
    for (int i = 1; i < factors.size(); i++) {
      Dim factor = factor(factors.get(i));
      result =
          product.operators.get(i - 1).getText().equals("*")
              ? result.times(factor)
              : result.floorDiv(factor);
    }
    return result;
  }

  private Dim factor(IrParser.FactorContext factor) {
    if (factor.INTEGER() != null) {
      return Dim.of(syntax.integer(factor.start, factor.getText()));
    }
    Dim size;
    if (factor.function != null) {
      size =
          switch (factor.function.getText()) {
            case "min" -> size(factor.size(0)).min(size(factor.size(1)));
            case "max" -> size(factor.size(0)).max(size(factor.size(1)));
            case "broadcast" -> Dim.broadcast(List.of(size(factor.size(0)), size(factor.size(1))));
            default ->
                throw source.error(
                    factor.function, "the functions of sizes are min, max and broadcast");
          };
    } else {
      size = factor.name() != null ? Dim.symbol(name(factor.name())) : size(factor.size(0));
    }
    return factor.minus != null ? size.times(-1) : size;
  }

  Initializer initializer(IrParser.ParameterContext parameter, TensorType type) {
    if (parameter.elements() == null) {
      return generator(parameter.generator(), type);
    }
    List<IrParser.ScalarContext> scalars = new ArrayList<>();
    flatten(parameter.elements(), type, 0, scalars);
    Tensor tensor = Tensor.zeros(type.element(), type.sizes());
    for (int i = 0; i < scalars.size(); i++) {
      store(scalars.get(i), tensor, i);
    }
    return new Initializer.Inline(tensor);
  }

  private void flatten(
      IrParser.ElementsContext elements,
      TensorType type,
      int axis,
      List<IrParser.ScalarContext> scalars) {
    List<IrParser.ElementsContext> items = elements.elements();
    if (axis == type.rank() && elements.scalar() != null) {
      scalars.add(elements.scalar());
    } else if (axis < type.rank()
        && elements.scalar() == null
        && type.size(axis).is(items.size())) {
      items.forEach(item -> flatten(item, type, axis + 1, scalars));
    } else {
      String expected = axis == type.rank() ? "one element" : "a list of " + type.size(axis);
      String found = elements.scalar() != null ? "one element" : "a list of " + items.size();
      throw source.error(elements.start, type + " needs " + expected + " here, but has " + found);
    }
  }

  private void store(IrParser.ScalarContext scalar, Tensor tensor, int index) {
    String text = scalar.getText();
    ElementType element = tensor.elementType();
    if (element == ElementType.BOOL && scalar.flag() != null) {
      tensor.setLong(index, Boolean.parseBoolean(text) ? 1 : 0);
    } else if (element == ElementType.F32 && scalar.number() != null) {
      tensor.setDouble(index, syntax.real(scalar.start, text));
    } else if (element.isFloat() && scalar.number() != null) {
      tensor.setDouble(
          index, Double.parseDouble(text.replace("inf", "Infinity").replace("nan", "NaN")));
      if (Double.isInfinite(tensor.getDouble(index)) && !text.endsWith("inf")) {
        throw source.error(scalar.start, text + " is too large for " + element);
      }
    } else if (element == ElementType.STRING && scalar.STRING() != null) {
      tensor.setString(index, Names.unquote(text));
    } else {
      if (element != ElementType.STRING && text.matches("-?\\d{1,20}")) {
        tensor.setLong(index, new BigInteger(text).longValue());
      }
      if (!Printer.element(tensor, index).equals(text.replaceFirst("^(-?)0+(?=\\d)", "$1"))) {
        throw source.error(scalar.start, text + " is no element of type " + element);
      }
    }
  }

  private Initializer generator(IrParser.GeneratorContext generator, TensorType type) {
    IrParser.AttributeContext attribute = generator.attribute();
    String form =
        generator.ID().getText()
            + (generator.path == null ? "" : " path")
            + (attribute == null ? "" : " " + attribute.ID().getText());
    if (form.startsWith("glorot") && type.element() != ElementType.F32) {
      throw source.error(generator.start, "glorot draws f32 elements, but this is " + type);
    }
    if (type.element() == ElementType.STRING) {
      if (!form.equals("zeros") || !type.elementCount().is(0)) {
        throw source.error(generator.start, "the elements of " + type + " must be spelled out");
      }
      return new Initializer.Inline(Tensor.zeros(type.element(), type.sizes()));
    }
    return switch (form) {
      case "zeros" -> new Initializer.Filled(false);
      case "ones" -> new Initializer.Filled(true);
      case "glorot seed" -> new Initializer.Glorot(integer(generator));
      case "file path" -> new Initializer.NpyFile(file(generator), path(generator));
      case "weights path offset" ->
          new Initializer.Stored(file(generator), path(generator), integer(generator));
      default ->
          throw source.error(
              generator.start,
              "expected elements, zeros, ones, glorot(seed=N), file(\"F.npy\") or weights(\"F\", offset=N)");
    };
  }

  private long integer(IrParser.GeneratorContext generator) {
    IrParser.ValueContext value = generator.attribute().value();
    return syntax.integer(value.start, value.getText());
  }

  private SourceFile file(IrParser.GeneratorContext generator) {
    return SourceFile.of(folder.resolve(path(generator)));
  }

  private String path(IrParser.GeneratorContext generator) {
    String path = Names.unquote(generator.path.getText());
    try {
      return folder.getFileSystem().getPath(path).toString();
    } catch (InvalidPathException e) {
      throw source.error(generator.path, "this is no path: " + e.getReason());
    }
  }
}

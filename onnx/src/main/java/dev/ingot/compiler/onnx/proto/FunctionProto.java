package dev.ingot.compiler.onnx.proto;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * An operator that a model defines for itself.
 *
 * @param op its name, as {@link NodeProto#op} gives it
 * @param opset the version of ONNX's own operators in its body, if it states one
 * @param defaults the attributes that a caller may leave out
 */
public record FunctionProto(
    String op,
    OptionalLong opset,
    List<String> inputs,
    List<String> outputs,
    Map<String, AttributeProto> defaults,
    List<NodeProto> nodes) {}

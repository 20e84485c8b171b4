package dev.ingot.compiler.onnx.proto;

import java.util.List;
import java.util.Map;

/**
 * One use of an operator or of a function. An empty name stands for an input or output left out.
 *
 * @param op the operator's name, after its domain unless that is ONNX's own
 */
public record NodeProto(
    String name,
    String op,
    List<String> inputs,
    List<String> outputs,
    Map<String, AttributeProto> attributes) {}

package dev.ingot.compiler.onnx.proto;

import java.util.List;

/** A model's main graph, or a graph within an attribute. */
public record GraphProto(
    List<NodeProto> nodes,
    List<TensorProto> initializers,
    List<ValueInfoProto> inputs,
    List<ValueInfoProto> outputs) {}

package dev.ingot.compiler.inspect;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.PlanStep;
import java.util.List;
import java.util.stream.Stream;

/**
 * The nodes that do work, the remarks and any steps, as JSON. Tools rely on these keys, so they
 * only grow.
 */
final class JsonReport {
  private JsonReport() {}

  static String render(Inspection inspection) {
    JsonArray nodes = new JsonArray();
    inspection.graph().work().forEach(node -> nodes.add(node(node)));
    JsonArray remarks = new JsonArray();
    inspection.remarks().forEach(remark -> remarks.add(remark(remark)));
    JsonObject report = new JsonObject();
    report.addProperty("graph", inspection.graph().name());
    report.addProperty("stage", inspection.lastStage().toString());
    report.add("nodes", nodes);
    report.add("remarks", remarks);
    inspection.plannedStage().ifPresent(plan -> addPlan(report, plan, inspection.graph()));
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(report)
        + "\n";
  }

  private static JsonObject node(Node node) {
    JsonObject json = new JsonObject();
    Kernel kernel = new Kernel(node);
    json.addProperty("name", kernel.name());
    json.addProperty("op", kernel.op());
    json.add(
        "inputs",
        strings(node.operands().stream().filter(operand -> !operand.isLiteral()).map(Node::name)));
    json.add("outputs", strings(Stream.of(node.name())));
    json.addProperty("device", kernel.device());
    json.add("postOps", strings(kernel.postOps().stream()));
    json.addProperty("type", node.type().toString());
    json.add("sources", strings(kernel.sources().stream()));
    if (!node.subgraphs().isEmpty()) {
      JsonArray subgraphs = new JsonArray();
      node.subgraphs()
          .forEach(subgraph -> subgraphs.add(strings(subgraph.work().stream().map(Node::label))));
      json.add("subgraphs", subgraphs);
    }
    return json;
  }

  private static void addPlan(JsonObject report, PlannedStage plan, Graph placed) {
    JsonObject inputs = new JsonObject();
    plan.inputs().forEach((name, type) -> inputs.addProperty(name, type.toString()));
    JsonArray steps = new JsonArray();
    plan.steps().forEach(step -> steps.add(step(step, placed)));
    report.addProperty("machine", plan.machine());
    report.add("inputs", inputs);
    report.add("steps", steps);
  }

  /** A step's {@code nodes} are among those of the report, which leaves out the views. */
  private static JsonObject step(PlanStep step, Graph placed) {
    List<Node> covered =
        step.nodes().stream().flatMap(name -> placed.nodeAnywhere(name).stream()).toList();
    JsonObject json = new JsonObject();
    json.addProperty("kind", step.kind());
    json.addProperty("implementation", step.implementation());
    json.add("postOps", strings(step.postOps().stream()));
    json.addProperty("result", step.result());
    json.add("nodes", strings(covered.stream().filter(Node::isWork).map(Node::label)));
    json.add("views", strings(covered.stream().filter(node -> !node.isWork()).map(Node::label)));
    json.add("reasons", strings(step.reasons().stream()));
    json.addProperty("slowFallback", step.slowFallback());
    json.addProperty("operations", step.operations());
    json.addProperty("bytes", step.bytes());
    return json;
  }

  private static JsonObject remark(Remark remark) {
    JsonObject json = new JsonObject();
    json.addProperty("node", remark.node());
    json.addProperty("rule", remark.rule());
    json.addProperty("outcome", remark.outcome().toString());
    json.addProperty("reason", remark.reason());
    json.addProperty("stage", remark.stage().toString());
    json.addProperty("place", remark.place());
    if (remark.number() > 0) {
      json.addProperty("number", remark.number());
    }
    remark.guard().ifPresent(guard -> json.addProperty("guard", guard));
    json.add("sources", strings(remark.sources().stream()));
    return json;
  }

  private static JsonArray strings(Stream<String> items) {
    JsonArray array = new JsonArray();
    items.forEach(array::add);
    return array;
  }
}

package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxNode;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Says which operators a model lacks, and what a user can do about them. */
final class MissingOperators {
  /** What to try for the operators whose names match. */
  private record Advice(String operators, String text) {}

  private static final List<Advice> ADVICE =
      List.of(
          new Advice(
              "com\\.microsoft\\.nchwc\\..*",
              "ONNX Runtime saved this file for one processor; use the original, or save it at the"
                  + " level ORT_ENABLE_EXTENDED"),
          new Advice(
              "com\\.microsoft\\.(?!nchwc\\.).*",
              "For com.microsoft, try the model as it was before ONNX Runtime's tools fused it"),
          new Advice(
              "Random.*|Bernoulli|Multinomial",
              "Ingot draws no random numbers; export the model with them as an input"),
          new Advice(
              "ai\\.onnx\\.(preview\\.)?training\\..*|.*Loss",
              "Export the model without its loss, in evaluation mode"),
          new Advice(
              "String.*|RegexFullMatch|TfIdfVectorizer|ImageDecoder|ai\\.onnx\\.contrib\\..*",
              "Prepare text and pictures in Java, and export the model from its numbers on"),
          new Advice(
              "ai\\.onnx\\.ml\\.(DictVectorizer|CastMap)",
              "Ingot takes no maps; export the model with a column for each key"),
          new Advice(
              ".* of opset \\d+",
              "Export the model with an opset from 7 to " + OperatorTable.MAX_OPSET));

  private MissingOperators() {}

  /** Returns the reason for a refusal, given the steps that use each missing operator. */
  static String describe(Map<String, List<OnnxNode>> users) {
    StringJoiner list = new StringJoiner(", ");
    users.forEach(
        (op, steps) -> {
          String more = steps.size() == 1 ? "" : " and " + (steps.size() - 1) + " more";
          list.add(op + " (" + steps.get(0).place() + more + ")");
        });
    String count = users.size() == 1 ? "1 operator is" : users.size() + " operators are";
    StringJoiner sentences = new StringJoiner(". ").add(count + " not supported: " + list);
    for (Advice advice : ADVICE) {
      if (users.keySet().stream().anyMatch(op -> op.matches(advice.operators))) {
        sentences.add(advice.text);
      }
    }
    return sentences.toString();
  }
}

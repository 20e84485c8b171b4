package dev.ingot.samples.ocr;

import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ImageInput;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Compiles PaddleOCR's models from their files, and prints the text of pictures. */
@Command(name = "read", description = "Prints the text in pictures.")
public final class ReadCommand implements Runnable {
  @Spec private CommandSpec command;

  @Parameters(
      index = "0",
      paramLabel = "MODELS",
      description = "The folder of PaddleOCR's three models and their list of characters.")
  private Path models;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "PICTURE",
      description = "A PNG or a JPEG, say.")
  private List<Path> pictures;

  @Override
  public void run() {
    Alphabet alphabet = new Alphabet(models.resolve("ppocr_keys_v1.txt"));
    try (Model detector = compile("ch_PP-OCRv4_det_infer.onnx");
        Model classifier = compile("ch_ppocr_mobile_v2.0_cls_infer.onnx");
        Model recogniser = compile("ch_PP-OCRv4_rec_infer.onnx")) {
      TextReader reader = new TextReader(detector, classifier, recogniser, alphabet);
      PrintWriter out = command.commandLine().getOut();
      for (Path picture : pictures) {
        List<String> lines = reader.read(ImageInput.decode(picture));
        lines.forEach(line -> out.println(pictures.size() > 1 ? picture + ": " + line : line));
        if (lines.isEmpty()) {
          command.commandLine().getErr().println(picture + ": no text was found");
        }
      }
    }
  }

  private Model compile(String name) {
    command.commandLine().getErr().println("compiling " + name);
    return Ingot.compile(models.resolve(name)).load();
  }
}

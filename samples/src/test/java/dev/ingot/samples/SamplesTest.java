package dev.ingot.samples;

import static dev.ingot.junit.FusionAssert.assertThatModel;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.junit.GoldenTests;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class SamplesTest {
  private static final CompileOptions CHECKED =
      CompileOptions.defaults().withVerifiedRewrites(true);

  @TestFactory
  Stream<DynamicTest> goldenFiles() {
    return GoldenTests.in(Path.of("edges.golden"));
  }

  @Test
  void convnetFusesAndAgreesWithTheEvaluator() {
    Compilation compiled = Ingot.compile(Path.of("convnet.ir"), CHECKED);
    assertThatModel(compiled)
        .fuses("stem", "normed", "gated")
        .fuses("mixed", "block")
        .hasAtMostKernels(5);

    Map<String, Tensor> inputs =
        Map.of("image", new RandomTensors(1).next(ElementType.F32, 2, 3, 17, 20));
    Tensor expected = Evaluator.run(GraphParser.parse(Path.of("convnet.ir")), inputs).get("scores");
    try (Model model = compiled.load()) {
      assertThat(Tolerance.standard().mismatch(expected, model.run(inputs).get("scores")))
          .isEmpty();
    }
  }

  @Test
  void theSquareFusesOnlyWithItsRule() {
    assertThatModel(Ingot.compile(Path.of("edges.ir"), CHECKED))
        .keepsApart("slopes", "squares", "read twice");
    assertThatModel(Ingot.compile(Path.of("edges.ir"), CHECKED.withPatterns(Path.of("square.pat"))))
        .fuses("slopes", "squares");
  }

  @Test
  void findsTheEdgeBetweenBlackAndWhite(@TempDir Path folder) throws IOException {
    BufferedImage picture = new BufferedImage(4, 1, BufferedImage.TYPE_INT_RGB);
    picture.setRGB(0, 0, 4, 1, new int[] {0, 0, 0xFFFFFF, 0xFFFFFF}, 0, 4);
    ImageIO.write(picture, "png", folder.resolve("in.png").toFile());
    DetectEdges.main(
        new String[] {
          "edges.ir", folder.resolve("in.png").toString(), folder.resolve("out.png").toString()
        });
    int[] edges =
        ImageIO.read(folder.resolve("out.png").toFile())
            .getRaster()
            .getPixels(0, 0, 4, 1, new int[4]);
    assertThat(edges).containsExactly(0, 255, 255, 0);
  }
}

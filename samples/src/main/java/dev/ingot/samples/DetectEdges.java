package dev.ingot.samples;

import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ImageInput;
import dev.ingot.tensor.Tensor;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import javax.imageio.ImageIO;

/** Compiles {@code edges.ir} in memory, and draws the edges of a picture with it. */
public final class DetectEdges {
  /** The answer of Sobel's filter to a step of 1. */
  private static final float STEP = 4;

  private DetectEdges() {}

  /** Takes the graph, a picture to read, and a PNG file to write. */
  public static void main(String[] args) throws IOException {
    BufferedImage picture = ImageInput.decode(Path.of(args[1]));
    int width = picture.getWidth();
    int height = picture.getHeight();
    float[] pixels = new float[width * height];
    for (int i = 0; i < pixels.length; i++) {
      int color = picture.getRGB(i % width, i / width);
      pixels[i] = (((color >> 16) & 255) + ((color >> 8) & 255) + (color & 255)) / 3f;
    }

    try (Model model = Ingot.compile(Path.of(args[0])).load()) {
      Map<String, Tensor> outputs =
          model.run(Map.of("gray", Tensor.of(pixels, 1, 1, height, width)));
      float[] strength = Objects.requireNonNull(outputs.get("strength")).toFloatArray();
      for (int i = 0; i < pixels.length; i++) {
        pixels[i] = Math.min(Math.round(strength[i] / STEP), 255);
      }
    }
    BufferedImage gray = new BufferedImage(width, height, BufferedImage.TYPE_BYTE_GRAY);
    gray.getRaster().setPixels(0, 0, width, height, pixels);
    ImageIO.write(gray, "png", Path.of(args[2]).toFile());
  }
}

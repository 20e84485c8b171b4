package dev.ingot.tensor;

import dev.ingot.tensor.picture.Pictures;
import dev.ingot.tensor.picture.Pixels;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * How pictures become a model's input: resized, scaled to [0, 1] and normalised, as {@code
 * f32[pictures, 3, height, width]}. It is immutable, and any number of threads may use one.
 *
 * <pre>{@code
 * ImageInput input =
 *     ImageInput.of(224, 224)
 *         .withFit(ImageInput.Fit.CROP)
 *         .withMean(0.485f, 0.456f, 0.406f)
 *         .withDeviation(0.229f, 0.224f, 0.225f);
 * Tensor scores = net.run(input.read(Path.of("cat.png")));
 * }</pre>
 */
public final class ImageInput {
  private static final int CHANNELS = Pixels.CHANNELS;

  private final int width;
  private final int height;
  private Fit fit = Fit.STRETCH;
  private float[] mean = {0, 0, 0};
  private float[] deviation = {1, 1, 1};
  private boolean blueFirst;
  private boolean channelsLast;

  /** What happens to a picture of other proportions. */
  public enum Fit {
    /** It is distorted to fill the input. */
    STRETCH,
    /** Its middle fills the input. */
    CROP,
    /** All of it lies at the top left, and the rest of the input is zero. */
    PAD
  }

  private ImageInput(int width, int height) {
    this.width = width;
    this.height = height;
  }

  /** Returns the input of this size, in RGB order, with values from 0 to 1. */
  public static ImageInput of(int width, int height) {
    if (width < 1 || height < 1) {
      throw new IngotException("an image cannot be " + width + " by " + height + " pixels");
    }
    return new ImageInput(width, height);
  }

  /** Sets what happens to a picture of other proportions. By default it is stretched. */
  public ImageInput withFit(Fit newFit) {
    return changed(copy -> copy.fit = newFit);
  }

  /** Sets what is subtracted from each channel, in the input's order of channels. */
  public ImageInput withMean(float first, float second, float third) {
    return changed(copy -> copy.mean = new float[] {first, second, third});
  }

  /** Sets what each channel is divided by after that. */
  public ImageInput withDeviation(float first, float second, float third) {
    if (!(first > 0 && second > 0 && third > 0)) {
      throw new IngotException(
          "deviations must be above 0, but are " + List.of(first, second, third));
    }
    return changed(copy -> copy.deviation = new float[] {first, second, third});
  }

  /** Orders the channels blue, green, red, as models do that were trained with OpenCV. */
  public ImageInput withBgrOrder() {
    return changed(copy -> copy.blueFirst = true);
  }

  /** Gives the shape {@code [pictures, height, width, 3]}. */
  public ImageInput withChannelsLast() {
    return changed(copy -> copy.channelsLast = true);
  }

  /** Converts a file, as {@link #decode(Path)} reads it. */
  public Tensor read(Path file) {
    return convert(decode(file));
  }

  /** Converts the bytes of a file, such as an upload. */
  public Tensor read(byte[] file) {
    return convert(decode(file));
  }

  /** Converts a file that comes as a stream, which stays open. */
  public Tensor read(InputStream file) {
    return convert(decode(file));
  }

  /**
   * Reads a file in a format of {@link javax.imageio.ImageIO}, such as PNG or JPEG. Unlike ImageIO,
   * it turns a photo by its EXIF orientation, and gives a CMYK JPEG its right colours.
   *
   * @throws IngotException if the file is no picture, or is cut off
   */
  public static BufferedImage decode(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return decode(in, file.toString());
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** As {@link #decode(Path)}, for the bytes of a file. */
  public static BufferedImage decode(byte[] file) {
    return decode(new ByteArrayInputStream(file), "<bytes>");
  }

  /** As {@link #decode(Path)}, for a stream, which stays open. */
  public static BufferedImage decode(InputStream file) {
    return decode(file, "<stream>");
  }

  private static BufferedImage decode(InputStream in, String name) {
    try {
      return Pictures.read(in);
    } catch (Pictures.BadPictureException e) {
      throw new IngotException(name + ": " + e.getMessage(), e);
    }
  }

  /** Converts a batch. What is transparent counts as lying on white. */
  public Tensor convert(BufferedImage... pictures) {
    long[] shape =
        channelsLast
            ? new long[] {pictures.length, height, width, CHANNELS}
            : new long[] {pictures.length, CHANNELS, height, width};
    float[] values = new float[Tensor.elementCount(shape)];
    for (int i = 0; i < pictures.length; i++) {
      draw(pictures[i], values, i * CHANNELS * height * width);
    }
    return Tensor.of(values, shape);
  }

  private void draw(BufferedImage picture, float[] values, int start) {
    double wide = (double) picture.getWidth() / width;
    double high = (double) picture.getHeight() / height;
    double even = fit == Fit.CROP ? Math.min(wide, high) : Math.max(wide, high);
    Resampler across = resampler(picture.getWidth(), width, fit == Fit.STRETCH ? wide : even);
    Resampler down = resampler(picture.getHeight(), height, fit == Fit.STRETCH ? high : even);
    float[][] resizedRows = new float[picture.getHeight()][];
    for (int y = 0; y < resizedRows.length; y++) {
      resizedRows[y] = across.resample(Pixels.row(picture, y), CHANNELS);
    }
    for (int y = 0; y < down.size(); y++) {
      float[] line = down.blend(resizedRows, y);
      for (int i = 0; i < line.length; i++) {
        int pixel = y * width + i / CHANNELS;
        int channel = blueFirst ? CHANNELS - 1 - i % CHANNELS : i % CHANNELS;
        int index = channelsLast ? pixel * CHANNELS + channel : channel * height * width + pixel;
        values[start + index] = (line[i] - mean[channel]) / deviation[channel];
      }
    }
  }

  /** Takes the middle of what is too long at {@code step}, and all of what is too short. */
  private static Resampler resampler(int source, int room, double step) {
    int size = (int) Math.max(1, Math.min(room, Math.round(source / step)));
    double used = size < room ? source : Math.min(source, room * step);
    return new Resampler(source, (source - used) / 2, used / size, size);
  }

  private ImageInput changed(Consumer<ImageInput> change) {
    ImageInput copy = new ImageInput(width, height);
    copy.fit = fit;
    copy.mean = mean;
    copy.deviation = deviation;
    copy.blueFirst = blueFirst;
    copy.channelsLast = channelsLast;
    change.accept(copy);
    return copy;
  }
}

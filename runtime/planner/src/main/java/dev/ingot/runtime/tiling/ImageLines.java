package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;
import java.util.OptionalLong;

/**
 * The lines of images: all of them, or a few at a time in a ring. The frames of volumes, whose view
 * has one more axis, count as images.
 *
 * @param origin the line that lies first in {@code view}
 * @param period after how many lines they wrap around
 */
public record ImageLines(StepOperand view, long origin, long period) {
  public static ImageLines of(StepOperand images) {
    return new ImageLines(images, 0, Long.MAX_VALUE);
  }

  public Location at(long image, long line, long pixel, long channel) {
    return view.at(index(image, (line - origin) % period, pixel, channel));
  }

  /** Returns the index of an element in any view of this shape. */
  public long[] index(long image, long line, long pixel, long channel) {
    return view.rank() == 4
        ? new long[] {image, line, pixel, channel}
        : new long[] {image / frames(), image % frames(), line, pixel, channel};
  }

  /** Returns the images in each item of the batch. */
  public long frames() {
    return view.rank() == 4 ? 1 : view.size(1);
  }

  /**
   * Returns the image under tap number {@code tap} of the window that gives an image of {@code
   * result}, or nothing in the padding.
   */
  public OptionalLong imageUnder(WindowAxis deep, ImageLines result, long image, long tap) {
    long frame = deep.first(image % result.frames()) + tap * deep.dilation();
    return frame < 0 || frame >= deep.size()
        ? OptionalLong.empty()
        : OptionalLong.of(image / result.frames() * frames() + frame);
  }

  /** As the other method, for an image that may be padding. */
  public Location under(WindowAxis down, OptionalLong image, long line, long channel) {
    return image.isEmpty() ? Location.NOWHERE : under(down, image.getAsLong(), line, channel);
  }

  /** Returns the start of a line under a window, which is nowhere in the padding. */
  public Location under(WindowAxis down, long image, long line, long channel) {
    return line < 0 || line >= down.size() ? Location.NOWHERE : at(image, line, 0, channel);
  }

  /** Returns how many lines from {@code line} on lie in order. */
  long unbrokenFrom(long line) {
    return period - (line - origin) % period;
  }
}

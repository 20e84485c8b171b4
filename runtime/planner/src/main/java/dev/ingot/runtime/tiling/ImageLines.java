package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;

/**
 * The lines of images: all of them, or a few at a time in a ring.
 *
 * @param origin the line that lies first in {@code view}
 * @param period after how many lines they wrap around
 */
record ImageLines(StepOperand view, long origin, long period) {
  static ImageLines of(StepOperand images) {
    return new ImageLines(images, 0, Long.MAX_VALUE);
  }

  Location at(long image, long line, long pixel, long channel) {
    return view.at(image, (line - origin) % period, pixel, channel);
  }

  /** Returns the start of a line under a window, which is nowhere in the padding. */
  Location under(Slide down, long image, long line, long channel) {
    return line < 0 || line >= down.size() ? Location.NOWHERE : at(image, line, 0, channel);
  }

  /** Returns how many lines from {@code line} on lie in order. */
  long unbrokenFrom(long line) {
    return period - (line - origin) % period;
  }
}

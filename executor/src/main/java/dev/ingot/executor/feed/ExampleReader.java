package dev.ingot.executor.feed;

import java.io.IOException;
import java.util.List;

/** One open data file, read an example at a time. */
interface ExampleReader {
  /** Returns the inputs, with the shapes that they have in this file. */
  List<Field> fields();

  /** Adds the next line to a batch, as an example or as a bad line. At the end it returns false. */
  boolean read(Batch batch) throws IOException;
}

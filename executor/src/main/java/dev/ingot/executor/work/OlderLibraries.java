package dev.ingot.executor.work;

import java.net.URL;
import java.util.regex.Pattern;

/**
 * Spark 3 brings older versions of several of Ingot's libraries, and puts them first. A job cannot
 * run on those, and ANTLR's stands for them all.
 */
public final class OlderLibraries {
  private static final Pattern BEFORE_4_10 = Pattern.compile("antlr4-runtime-4\\.\\d\\D");

  private OlderLibraries() {}

  /** Tells whether they hide Ingot's own. */
  public static boolean comeFirst() {
    URL parser = OlderLibraries.class.getResource("/org/antlr/v4/runtime/Parser.class");
    return BEFORE_4_10.matcher(String.valueOf(parser)).find();
  }
}

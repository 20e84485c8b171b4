package dev.ingot.runtime.ffi;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says why a native library did not load, and what helps, from the reports of its loaders. */
public final class LoadFailures {
  private static final Pattern MISSING_VERSION =
      Pattern.compile("version .(GLIBC|GLIBCXX|CXXABI)_([0-9.]+). not found");

  /** What glibc and musl say of a file whose pages may not be executed. */
  private static final Pattern NOT_EXECUTABLE =
      Pattern.compile("(/[^:\n]*)/[^:/\n]+: (failed to map segment|Operation not permitted)");

  private static final Pattern NOT_WRITABLE =
      Pattern.compile(
          "Could not create the cache|cannot be written|is not writable|temporary directory .* does not exist"
              + "|Read-only file system|Permission denied|No space left|Failed to create temporary");

  private LoadFailures() {}

  /**
   * Returns the cause of {@code failure} in one sentence.
   *
   * @param folderProperty the system property that tells the library's loader where to unpack it
   */
  public static String explain(Throwable failure, String folderProperty) {
    if (failure instanceof NoClassDefFoundError
        && failure.getCause() instanceof ClassNotFoundException missing) {
      return "the class path lacks the jar of " + missing.getMessage();
    }
    List<String> messages = messages(failure);
    String all = String.join("\n", messages);
    Matcher unmappable = NOT_EXECUTABLE.matcher(all);
    if (unmappable.find()) {
      return "the folder %s does not allow execution, as on a noexec mount. %s"
          .formatted(unmappable.group(1), remedy(folderProperty));
    }
    Optional<String> unwritable = messages.stream().filter(NOT_WRITABLE.asPredicate()).findFirst();
    if (unwritable.isPresent()) {
      return "there is no writable folder to unpack it to (%s). %s"
          .formatted(unwritable.get(), remedy(folderProperty));
    }
    Matcher version = MISSING_VERSION.matcher(all);
    if (version.find()) {
      return "this system's %s is too old, and lacks %s_%s"
          .formatted(
              version.group(1).equals("GLIBC") ? "glibc" : "libstdc++",
              version.group(1),
              version.group(2));
    }
    String innermost = messages.isEmpty() ? failure.toString() : messages.get(messages.size() - 1);
    return runsOnMusl() ? "this system has musl, not glibc (" + innermost + ")" : innermost;
  }

  /** Returns the failure of a loader that could not write its library to the temporary folder. */
  public static LinkageError noTemporaryCopy(IOException cause) {
    Path folder = Path.of(System.getProperty("java.io.tmpdir"));
    return new LinkageError(IngotException.writing(folder, cause).getMessage(), cause);
  }

  /** Tells whether JNI has refused a file because it gives each to one class loader only. */
  public static boolean isHeldByAnotherClassLoader(Throwable failure) {
    return messages(failure).stream().anyMatch(text -> text.contains("in another classloader"));
  }

  private static String remedy(String folderProperty) {
    if (NativesFolder.find().isPresent()) {
      return "The unpacked libraries must lie in a folder that allows execution. They serve one class loader, and a further one needs such a folder that it can write, as java.io.tmpdir";
    }
    return "Unpack the native libraries ahead of time, with %s, to a folder that allows execution, and name it with -D%s; or name a writable one with -D%s"
        .formatted(NativesFolder.COMMAND, NativesFolder.PROPERTY, folderProperty);
  }

  private static List<String> messages(Throwable failure) {
    List<String> messages = new ArrayList<>();
    for (@Nullable Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause.getMessage() != null) {
        messages.add(cause.getMessage());
      }
    }
    return messages;
  }

  private static boolean runsOnMusl() {
    try {
      return Files.readString(Path.of("/proc/self/maps")).contains("/ld-musl-");
    } catch (IOException notLinux) {
      return false;
    }
  }
}

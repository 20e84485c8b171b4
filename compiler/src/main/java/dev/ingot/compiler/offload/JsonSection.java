package dev.ingot.compiler.offload;

import com.google.gson.stream.JsonToken;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One of the two objects of an offload file, whose values are typed when they are asked for. */
final class JsonSection {
  static final String AUTO = "auto";

  private final String name;
  private final String place;
  private final List<String> keys;
  private final Map<String, Entry> entries = new HashMap<>();

  /** A value as the file has it. */
  record Entry(String place, JsonToken kind, String text) {
    boolean meansDefault() {
      return kind == JsonToken.NULL || (kind == JsonToken.STRING && text.equals(AUTO));
    }
  }

  /** A fault of one value, whose message has its place already. */
  private static final class BadValue extends IngotException {
    private static final long serialVersionUID = 1L;

    BadValue(String message) {
      super(message);
    }
  }

  JsonSection(String name, String place, List<String> keys) {
    this.name = name;
    this.place = place;
    this.keys = keys;
  }

  void put(String key, Entry entry) {
    if (TextFile.hasBadByte(key) || TextFile.hasBadByte(entry.text())) {
      throw new IngotException(entry.place() + ": " + TextFile.BAD_BYTE);
    }
    if (!keys.contains(key)) {
      throw new IngotException(
          "%s: %s has no key \"%s\"; it has %s"
              .formatted(entry.place(), name, key, String.join(", ", keys)));
    }
    if (entries.put(key, entry) != null) {
      throw new IngotException("%s: %s.%s is given twice".formatted(entry.place(), name, key));
    }
  }

  /** Makes the settings, and gives a fault of several values together the place of the object. */
  <T> T settings(Supplier<T> constructor) {
    try {
      return constructor.get();
    } catch (BadValue placed) {
      throw placed;
    } catch (IngotException unusable) {
      throw new IngotException(place + ": " + name + ": " + unusable.getMessage(), unusable);
    }
  }

  OffloadDevice device() {
    return value(
            "device",
            JsonToken.STRING,
            "\"none\", \"cpu\" or \"nvme\"",
            text ->
                Arrays.stream(OffloadDevice.values())
                    .filter(device -> device.toString().equals(text))
                    .findFirst())
        .orElse(OffloadDevice.NONE);
  }

  Optional<Path> folder(Path file) {
    return value("nvme_path", JsonToken.STRING, "a folder", text -> beside(file, text));
  }

  int bufferCount(int usual) {
    return (int) whole("buffer_count", Integer.MAX_VALUE, usual);
  }

  long size(String key, long usual) {
    return whole(key, Long.MAX_VALUE, usual);
  }

  boolean flag(String key) {
    return value(key, JsonToken.BOOLEAN, "true or false", text -> Optional.of(text.equals("true")))
        .orElse(false);
  }

  void checkShare(String key) {
    value(
        key,
        JsonToken.NUMBER,
        "a number from 0 to 1",
        text -> Optional.of(Double.valueOf(text)).filter(share -> share >= 0 && share <= 1));
  }

  /** Tells why a key of DeepSpeed's has no effect, if it is set. */
  void noticeUnused(String key, String reason, Consumer<String> notices) {
    Entry entry = entries.get(key);
    if (entry != null && !entry.meansDefault()) {
      notices.accept("%s: %s.%s has no effect, as %s".formatted(entry.place(), name, key, reason));
    }
  }

  private long whole(String key, long most, long usual) {
    return value(
            key,
            JsonToken.NUMBER,
            "a whole number from 0 to " + most,
            text -> whole(text).filter(number -> number >= 0 && number <= most))
        .orElse(usual);
  }

  private static Optional<Long> whole(String text) {
    try {
      return Optional.of(new BigDecimal(text).longValueExact());
    } catch (ArithmeticException | NumberFormatException notWhole) {
      return Optional.empty();
    }
  }

  private static Optional<Path> beside(Path file, String text) {
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(file.resolveSibling(text));
    } catch (InvalidPathException noPath) {
      return Optional.empty();
    }
  }

  /** Returns the value of {@code key}, or nothing if the default holds. */
  private <T> Optional<T> value(
      String key, JsonToken kind, String expected, Function<String, Optional<T>> parser) {
    Entry entry = entries.get(key);
    if (entry == null || entry.meansDefault()) {
      return Optional.empty();
    }
    Optional<T> value = entry.kind() == kind ? parser.apply(entry.text()) : Optional.empty();
    if (value.isEmpty()) {
      String given = entry.kind() == JsonToken.STRING ? '"' + entry.text() + '"' : entry.text();
      throw new BadValue(
          "%s: %s.%s must be %s, but is %s".formatted(entry.place(), name, key, expected, given));
    }
    return value;
  }
}

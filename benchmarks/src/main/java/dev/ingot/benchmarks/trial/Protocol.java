package dev.ingot.benchmarks.trial;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What both engines are to do.
 *
 * @param seconds how long a mode that repeats one call measures
 * @param fixed the symbolic sizes that an engine may specialise for
 * @param calls for each call, the number of its set of inputs. Sets are numbered as they first
 *     occur.
 */
public record Protocol(
    Mode mode, Threads threads, double seconds, Map<String, Long> fixed, List<Integer> calls) {
  /** The outputs are compared for this many sets of inputs at most. */
  private static final int MAX_CHECKED = 16;

  /** What to measure. */
  public enum Mode {
    LATENCY,
    THROUGHPUT,
    STREAM,
    STREAM_TWICE,
    COLD_START
  }

  /** How many threads an engine may keep busy, how many work on one call, and how many call. */
  public record Threads(int total, int perCall, int callers) {}

  public Protocol with(Threads setting) {
    return new Protocol(mode, setting, seconds, fixed, calls);
  }

  public int inputSets() {
    int last = 0;
    for (int set : calls) {
      last = Math.max(last, set);
    }
    return last + 1;
  }

  public int checkedSets() {
    return Math.min(inputSets(), MAX_CHECKED);
  }

  public void write(Path file) throws IOException {
    try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
      out.writeUTF(mode.name());
      out.writeInt(threads.total());
      out.writeInt(threads.perCall());
      out.writeInt(threads.callers());
      out.writeDouble(seconds);
      out.writeInt(fixed.size());
      for (Map.Entry<String, Long> size : fixed.entrySet()) {
        out.writeUTF(size.getKey());
        out.writeLong(size.getValue());
      }
      out.writeInt(calls.size());
      for (int set : calls) {
        out.writeInt(set);
      }
    }
  }

  static Protocol read(Path file) throws IOException {
    try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      Mode mode = Mode.valueOf(in.readUTF());
      Threads threads = new Threads(in.readInt(), in.readInt(), in.readInt());
      double seconds = in.readDouble();
      Map<String, Long> fixed = new HashMap<>();
      for (int left = in.readInt(); left > 0; left--) {
        fixed.put(in.readUTF(), in.readLong());
      }
      List<Integer> calls = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        calls.add(in.readInt());
      }
      return new Protocol(mode, threads, seconds, fixed, calls);
    }
  }
}

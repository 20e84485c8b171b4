package dev.ingot.samples.speech;

import static javax.sound.sampled.AudioFormat.Encoding.PCM_FLOAT;

import dev.ingot.samples.file.UserFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;

/** Streams a WAV file as 16 kHz mono, whatever its own rate, sample format and channels. */
final class WavFile {
  static final int SAMPLE_RATE = 16_000;

  /** The JDK's default, linear interpolation, would alias high tones into the range of speech. */
  private static final AudioFormat FORMAT =
      new AudioFormat(
          PCM_FLOAT,
          SAMPLE_RATE,
          Float.SIZE,
          1,
          Float.BYTES,
          SAMPLE_RATE,
          true,
          Map.of("interpolation", "sinc"));

  private WavFile() {}

  /** Passes on the samples in frames of one size. The last frame is padded with silence. */
  static void forEachFrame(Path file, int size, Consumer<float[]> action) {
    try (AudioInputStream stored = AudioSystem.getAudioInputStream(file.toFile());
        AudioInputStream converted = AudioSystem.getAudioInputStream(FORMAT, stored)) {
      while (true) {
        FloatBuffer samples =
            ByteBuffer.wrap(converted.readNBytes(size * Float.BYTES)).asFloatBuffer();
        if (!samples.hasRemaining()) {
          return;
        }
        float[] frame = new float[size];
        samples.get(frame, 0, samples.remaining());
        action.accept(frame);
      }
    } catch (IOException | UnsupportedAudioFileException e) {
      throw UserFiles.unreadable(file, e);
    }
  }
}

package dev.ingot.samples.speech;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpeechTest {
  @TempDir Path folder;

  @Test
  void bridgesABreathAndDropsAClick() {
    assertThat(utterances("..####...####.........#.........--######--"))
        .containsExactly(new Utterance(2, 13), new Utterance(34, 42));
  }

  @Test
  void findsNothingWhereTheModelIsNeverSure() {
    assertThat(utterances("------------")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"16000, 1", "8000, 1", "44100, 2", "48000, 2"})
  void readsAnyRateAndChannelsAsTheSameSound(int rate, int channels) throws IOException {
    List<float[]> frames = frames(tone(440, rate, channels));
    assertThat(frames).hasSize(32);
    float[] frame = frames.get(10);
    assertThat(loudness(frame)).isCloseTo(0.5 / Math.sqrt(2), within(0.01));
    assertThat(IntStream.range(1, frame.length).filter(i -> frame[i - 1] < 0 && frame[i] >= 0))
        .hasSizeBetween(14, 15);
  }

  @Test
  void filtersOutAToneTooHighForSixteenKilohertz() throws IOException {
    assertThat(loudness(frames(tone(15_000, 48_000, 1)).get(10))).isLessThan(0.01);
  }

  @Test
  void namesAFileThatIsNoRecording() throws IOException {
    Path file = Files.writeString(folder.resolve("notes.wav"), "These are words, not sounds.");
    assertThatThrownBy(() -> frames(file))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("notes.wav: cannot be read");
  }

  /** A frame is {@code #} if it is surely speech, {@code -} if perhaps, and else silent. */
  private static List<Utterance> utterances(String frames) {
    return Utterance.findAll(
        frames.chars().mapToDouble(c -> c == '#' ? 0.9 : c == '-' ? 0.4 : 0.1).toArray());
  }

  private static List<float[]> frames(Path file) {
    List<float[]> frames = new ArrayList<>();
    WavFile.forEachFrame(file, VoiceDetector.FRAME, frames::add);
    return frames;
  }

  private static double loudness(float[] frame) {
    return Math.sqrt(
        IntStream.range(0, frame.length).mapToDouble(i -> frame[i] * frame[i]).sum()
            / frame.length);
  }

  /** Writes one second of a tone at half of full scale. */
  private Path tone(int hertz, int rate, int channels) throws IOException {
    ByteBuffer samples = ByteBuffer.allocate(rate * channels * Short.BYTES);
    for (int i = 0; i < rate * channels; i++) {
      int instant = i / channels;
      samples.putShort((short) (16_384 * Math.sin(2 * Math.PI * hertz * instant / rate)));
    }
    AudioFormat format = new AudioFormat(rate, Short.SIZE, channels, true, true);
    Path file = folder.resolve("tone.wav");
    AudioSystem.write(
        new AudioInputStream(new ByteArrayInputStream(samples.array()), format, rate),
        AudioFileFormat.Type.WAVE,
        file.toFile());
    return file;
  }
}

package dev.ingot.samples.speech;

import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Compiles Silero VAD, and prints when someone speaks in a recording. */
@Command(name = "speech", description = "Prints the seconds at which speech starts and ends.")
public final class SpeechCommand implements Runnable {
  @Spec private CommandSpec command;

  @Parameters(index = "0", paramLabel = "MODEL", description = "The ONNX file of Silero VAD.")
  private Path silero;

  @Parameters(index = "1", paramLabel = "RECORDING", description = "A WAV file.")
  private Path recording;

  @Override
  public void run() {
    DoubleStream.Builder probabilities = DoubleStream.builder();
    try (Model model = Ingot.compile(silero).load()) {
      VoiceDetector detector = new VoiceDetector(model);
      WavFile.forEachFrame(
          recording, VoiceDetector.FRAME, frame -> probabilities.add(detector.probability(frame)));
    }
    List<Utterance> utterances = Utterance.findAll(probabilities.build().toArray());
    PrintWriter out = command.commandLine().getOut();
    for (Utterance utterance : utterances) {
      out.printf(Locale.ROOT, "%.2f\t%.2f%n", seconds(utterance.start()), seconds(utterance.end()));
    }
    if (utterances.isEmpty()) {
      command.commandLine().getErr().println(recording + ": no speech was found");
    }
  }

  private static double seconds(int frames) {
    return (double) frames * VoiceDetector.FRAME / WavFile.SAMPLE_RATE;
  }
}

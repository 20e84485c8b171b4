package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventsTest {
  @Test
  void recordsEachCallForTheFlightRecorder(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("calls.jfr");
    try (Model model = ModelTest.load();
        Recording recording = new Recording()) {
      recording.start();
      ModelTest.assertComputes(model, 3);
      ModelTest.assertComputes(model, 3);
      assertThatThrownBy(() -> model.run(Map.of())).hasMessageEndingWith("is missing");
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .filteredOn(event -> event.getEventType().getName().equals("dev.ingot.Call"))
        .allMatch(event -> event.getString("model").equals(ScriptedModel.class.getName()))
        .allMatch(event -> event.getString("device").equals("host"))
        .map(
            event ->
                List.<Object>of(
                    event.getString("inputs"),
                    event.getBoolean("newPlan"),
                    event.getBoolean("succeeded")))
        .containsExactly(
            List.of("[f32[3, 2], f32[3]]", true, true),
            List.of("[f32[3, 2], f32[3]]", false, true),
            List.of("[null, null]", false, false));
  }

  @Test
  void logsLoadingPlanningAndClosingBelowTheDefaultLevel() {
    List<LogRecord> records = new ArrayList<>();
    Handler handler =
        new Handler() {
          @Override
          public void publish(LogRecord record) {
            records.add(record);
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        };
    Logger logger = Logger.getLogger(Model.class.getName());
    logger.addHandler(handler);
    logger.setLevel(Level.ALL);
    try (Model model = ModelTest.load()) {
      ModelTest.assertComputes(model, 3);
    } finally {
      logger.removeHandler(handler);
      logger.setLevel(null);
    }
    assertThat(records)
        .allMatch(record -> record.getLevel().equals(Level.FINE))
        .map(record -> record.getMessage().replace(ScriptedModel.class.getName() + " ", ""))
        .containsSubsequence(
            "runs on host, with 1 streams of " + LoadOptions.defaults().threads() + " threads",
            "makes a plan for {x=f32[3, 2], b=f32[3]}",
            "is closed");
  }
}

package dev.ingot.compiler.offload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OffloadFileTest {
  @TempDir Path folder;

  @Test
  void readsEveryKeyAmongOtherSettings() throws IOException {
    Offload offload =
        read(
            """
            {"train_batch_size": "auto", "fp16": {"offload_param": 3}, "zero_optimization": {
              "stage": 3,
              "offload_param": {"device": "nvme", "nvme_path": "swap", "buffer_count": 3,
                "buffer_size": 1e6, "max_in_cpu": 2.5e3, "pin_memory": true},
              "offload_optimizer": {"device": "nvme", "nvme_path": "/fast", "buffer_count": 6,
                "pipeline_read": true, "pipeline_write": false, "fast_init": true, "pin_memory": true}}}
            """);

    assertThat(offload.parameters())
        .isEqualTo(
            new ParameterOffload(
                OffloadDevice.NVME, Optional.of(folder.resolve("swap")), 3, 1_000_000, 2500, true));
    assertThat(offload.optimizer())
        .isEqualTo(
            new OptimizerOffload(
                OffloadDevice.NVME, Optional.of(Path.of("/fast")), 6, true, false, true, true));
    assertThat(offload.optimizer().isPipelined()).isTrue();
  }

  @Test
  void tellsOfDeepSpeedsKeysThatHaveNoEffect() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("ds.json"),
            """
            {"zero_optimization": {"cpu_offload": true, "offload_optimizer": {"device": "cpu",
              "ratio": 0.3, "super_offload": true, "cpuadam_cores_perc": "auto"}}}
            """);
    Graph graph = GraphParser.parse("graph g(x: f32[1]) -> (x) {}");

    ResolvedOffload resolved =
        CompileOptions.defaults().withOffload(file).resolveOffload(graph).orElseThrow();

    assertThat(resolved.settings().optimizer().device()).isEqualTo(OffloadDevice.CPU);
    assertThat(resolved.notices())
        .map(notice -> notice.substring(file.toString().length(), notice.lastIndexOf(", as")))
        .containsExactly(
            ":1: this flag has no effect",
            ":2: offload_optimizer.ratio has no effect",
            ":2: offload_optimizer.super_offload has no effect");
    assertThatThrownBy(() -> read("{\"offload_optimizer\": {\"ratio\": 30}}"))
        .hasMessageEndingWith("offload_optimizer.ratio must be a number from 0 to 1, but is 30");
  }

  @Test
  void readsTheFlagsOfEarlyReleases() throws IOException {
    Offload offload =
        read("{\"zero_optimization\": {\"cpu_offload\": true, \"cpu_offload_params\": false}}");

    assertThat(offload.optimizer().device()).isEqualTo(OffloadDevice.CPU);
    assertThat(offload.parameters()).isEqualTo(ParameterOffload.NONE);
  }

  @Test
  void takesAutoAndNullForTheDefaults() throws IOException {
    Offload offload =
        read(
            """
            {"offload_param": {"device": "cpu", "nvme_path": null, "buffer_count": "auto",
              "buffer_size": null, "max_in_cpu": "auto", "pin_memory": "auto"}, "offload_optimizer": null}
            """);

    assertThat(offload.parameters())
        .isEqualTo(
            new ParameterOffload(
                OffloadDevice.CPU, Optional.empty(), 5, 100_000_000, 1_000_000_000, false));
    assertThat(offload.optimizer()).isEqualTo(OptimizerOffload.NONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsTextAfterAByteOrderMark(String charset) throws IOException {
    Path file = folder.resolve("ds.json");
    Files.writeString(
        file, "\uFEFF{\"offload_param\":\r\n{\"device\": \"cpu\"}}\r\n", Charset.forName(charset));

    assertThat(OffloadFile.read(file).parameters()).isEqualTo(ParameterOffload.toHost());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"buffer_sise": 1}           | offload_param has no key "buffer_sise"; it has device, nvme_path,
          {"max_in_cpu": -1}           | offload_param.max_in_cpu must be a whole number from 0 to
          {"buffer_size": 1.5}         | offload_param.buffer_size must be a whole number
          {"buffer_size": 1e999999999} | offload_param.buffer_size must be a whole number
          {"buffer_count": 3e9}        | offload_param.buffer_count must be a whole number from 0 to 2147483647, but is 3e9
          {"device": "gpu"}            | offload_param.device must be "none", "cpu" or "nvme", but is "gpu"
          {"pin_memory": [1]}          | offload_param.pin_memory must be true or false, but is a list
          {"device": "nvme"}           | offload_param: the device nvme needs an nvme_path
          {"device": "cpu", "buffer_count": 0} | offload_param: buffer_count must be at least 1, but is 0
          {"device": "cpu", "device": "none"}  | offload_param.device is given twice
          {}, "zero_optimization": {"offload_param": {}} | offload_param is given twice
          true                         | offload_param must be an object
          {"device": "cpu",}           | this is no valid JSON
          {                            | the file ends before its JSON does
          {}} {                        | this is no valid JSON
          """)
  void namesTheLineAndTheCause(String value, String message) {
    assertThatThrownBy(() -> read("{\n\"offload_param\": " + value + "}"))
        .isInstanceOf(IngotException.class)
        .hasMessageStartingWith(folder.resolve("ds.json") + ":2: " + message);
  }

  private Offload read(String text) throws IOException {
    return OffloadFile.read(Files.writeString(folder.resolve("ds.json"), text));
  }
}

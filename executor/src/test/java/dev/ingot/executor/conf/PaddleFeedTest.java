package dev.ingot.executor.conf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Feed files with the further fields that Paddle's datasets write. */
class PaddleFeedTest {
  @TempDir Path root;
  private Folder folder;

  @BeforeEach
  void writeFiles() {
    folder = new Folder(root);
    folder.data("a", "");
  }

  @Test
  void loadsThemAndTellsOfThoseWithoutEffect() {
    folder.write(
        "feed.conf",
        """
        name: "MultiSlotInMemoryDataFeed" pipe_command: "cat" thread_num: 3 so_parser_name: ""
        input_type: 0
        graph_config { walk_len: 8 }
        multi_slot_desc { slots { name: "x" type: "uint32" }
        uid_slot: "x" }
        """);

    assertThat(folder.file().threads()).isEqualTo(3);
    assertThat(folder.notices)
        .map(notice -> notice.replaceFirst(" has no effect.*", ""))
        .containsExactly(
            "feed.conf:2:1: input_type", "feed.conf:3:1: graph_config", "feed.conf:5:1: uid_slot");

    folder.job("thread_num: 2", "");
    assertThat(folder.file().threads()).isEqualTo(2);
    assertThat(folder.notices)
        .contains("feed.conf:1:55: thread_num has no effect as the job sets its own");
  }

  @ParameterizedTest
  @CsvSource({"pipe_command, python reader.py", "pipe_command, cat | sort", "so_parser_name, p.so"})
  void refusesAProgram(String field, String program) {
    folder.write("feed.conf", field + ": '" + program + "'\n" + Folder.FEED);

    assertThat(folder.failure(folder::file))
        .startsWith("feed.conf:1:1: " + field)
        .contains("as Ingot");
  }
}

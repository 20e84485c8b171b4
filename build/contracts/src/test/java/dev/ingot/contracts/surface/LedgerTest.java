package dev.ingot.contracts.surface;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

class LedgerTest {
  @TempDir Path folder;

  interface Listener {
    void started();
  }

  interface WithDefault extends Listener {
    default void ended() {}
  }

  interface WithAbstract extends Listener {
    void ended();
  }

  @Test
  void refusesALostLineEvenWhenAdding() throws IOException {
    Ledger ledger = new Ledger(folder.resolve("api.txt"));
    ledger.check(Stream.of("a", "b"), true);
    assertThatThrownBy(() -> ledger.check(Stream.of("a", "c"), true))
        .hasMessageStartingWith("An incompatible change")
        .hasMessageEndingWith("\n  b");
    assertThat(ledger.lines()).contains("b");
  }

  @Test
  void asksForNewLinesToBeAdded() throws IOException {
    Ledger ledger = new Ledger(folder.resolve("api.txt"));
    ledger.check(Stream.of("a"), true);
    assertThatThrownBy(() -> ledger.check(Stream.of("a", "b"), false))
        .hasMessageContaining(Ledger.FLAG);
    assertThat(ledger.lines()).containsExactly("a");
  }

  @Test
  void aNewAbstractMethodLosesALineAndADefaultOneDoesNot() {
    List<String> before = JavaSurface.facts(Listener.class).toList();
    assertThat(JavaSurface.facts(WithDefault.class).toList().containsAll(before)).isTrue();
    assertThat(JavaSurface.facts(WithAbstract.class).toList().containsAll(before)).isFalse();
  }

  @Test
  void aNewRequiredFlagLosesALineAndAnOptionalOneDoesNot() {
    List<String> before = TextSurface.command(new CommandLine(CommandSpec.create())).toList();
    assertThat(withFlag(false).containsAll(before)).isTrue();
    assertThat(withFlag(true).containsAll(before)).isFalse();
  }

  private static List<String> withFlag(boolean required) {
    OptionSpec flag = OptionSpec.builder("--name").type(String.class).required(required).build();
    return TextSurface.command(new CommandLine(CommandSpec.create().addOption(flag))).toList();
  }
}

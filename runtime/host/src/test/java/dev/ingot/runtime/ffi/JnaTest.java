package dev.ingot.runtime.ffi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it calls libc, and deletes a loaded library")
class JnaTest {
  /** It fails if a new version of JNA has other native methods than {@link BareJna} declares. */
  @Test
  void bareLibraryAgreesWithPublicClasses(@TempDir Path folder) throws Exception {
    Jna bare =
        (Jna)
            RenamingLoader.copy(BareJna.class, "com.sun.jna.Native")
                .getConstructor(String.class)
                .newInstance(JnaLoader.unpackInto(folder).toString());
    Jna usual = new PublicJna();
    ByteBuffer direct = ByteBuffer.allocateDirect(8).putLong(42);

    assertThat(bare.bufferAt(usual.addressOf(direct), 8).getLong(0)).isEqualTo(direct.getLong(0));
    assertThat(bare.addressOf(direct)).isEqualTo(usual.addressOf(direct));
    assertThat(bare.symbol(bare.openLibrary(null), "labs"))
        .isEqualTo(usual.symbol(usual.openLibrary(null), "labs"));
    for (Jna jna : List.of(bare, usual)) {
      assertThatThrownBy(() -> jna.symbol(jna.openLibrary(null), "ingot_absent"))
          .isInstanceOf(UnsatisfiedLinkError.class);
    }
  }

  @Test
  void passesAndReturnsWholeWords() {
    assertThat(NativeFunction.ofC("labs").call(-(1L << 40))).isEqualTo(1L << 40);
  }
}

package dev.ingot.runtime.ffi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadFailuresTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          /run/a b/x.so: /run/a b/x.so: failed to map segment from shared object | the folder /run/a b does not allow execution
          java.io.IOException: Could not create the cache: Set the property | there is no writable folder
          /cache/.lock (Read-only file system) | there is no writable folder
          /x.so: /lib64/libc.so.6: version `GLIBC_2.34' not found | this system's glibc is too old, and lacks GLIBC_2.34
          /x.so: version `GLIBCXX_3.4.29' not found | this system's libstdc++ is too old
          /x.so: invalid ELF header | /x.so: invalid ELF header
          """)
  void namesTheInnermostCause(String reported, String explanation) {
    Throwable failure =
        new LinkageError("no x in java.library.path", new UnsatisfiedLinkError(reported));

    assertThat(LoadFailures.explain(failure, "folder")).startsWith(explanation);
  }
}

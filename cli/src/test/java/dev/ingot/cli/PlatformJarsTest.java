package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.dnnl.OneDnnFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlatformJarsTest {
  private static final PlatformJars OF_THE_BUILD =
      new PlatformJars(System.getProperty("java.class.path"));

  @Test
  void keepsOnlyThisMachinesLibrariesByDefault() {
    assertThat(ofJavaCpp(OF_THE_BUILD.forHost()))
        .containsExactlyInAnyOrder("", OneDnnFiles.platform());
  }

  @Test
  void keepsThoseOfTheNamedPlatforms() {
    assertThat(ofJavaCpp(OF_THE_BUILD.forPlatforms(List.of("macosx-arm64", "windows-x86_64"))))
        .containsExactlyInAnyOrder("", "macosx-arm64", "windows-x86_64");
    assertThat(ofJavaCpp(OF_THE_BUILD.forPlatforms(List.of("all"))))
        .containsAll(PlatformJars.PLATFORMS)
        .hasSize(1 + PlatformJars.PLATFORMS.size());
  }

  @Test
  void refusesAnUnknownPlatform() {
    assertThatThrownBy(() -> OF_THE_BUILD.forPlatforms(List.of("windows")))
        .hasMessageContainingAll("--platform windows", "windows-x86_64");
  }

  @Test
  void namesThePlatformsThatAFolderLacks(@TempDir Path folder) throws IOException {
    File jar = Files.createFile(folder.resolve("dnnl-3.11-1.5.13-linux-arm64.jar")).toFile();
    PlatformJars installed = new PlatformJars(folder + File.separator + "*");
    assertThat(installed.forPlatforms(List.of("linux-arm64"))).containsExactly(jar);
    assertThatThrownBy(() -> installed.forPlatforms(List.of("all")))
        .hasMessageContaining("for linux-x86_64, macosx-x86_64, macosx-arm64, windows-x86_64.");
  }

  /** Returns the classifiers of JavaCPP's own jars. */
  private static List<String> ofJavaCpp(List<File> jars) {
    return jars.stream()
        .map(File::getName)
        .filter(name -> name.startsWith("javacpp-"))
        .map(name -> name.replaceAll("^javacpp-[\\d.]*\\d-?|\\.jar$", ""))
        .toList();
  }
}

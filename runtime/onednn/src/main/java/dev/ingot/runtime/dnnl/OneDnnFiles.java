package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.ffi.NativesFolder;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.bytedeco.javacpp.Loader;

/** Finds the native libraries of oneDNN and of what it needs: in their jars, or unpacked. */
public final class OneDnnFiles {
  /** The artifacts of {@code org.bytedeco} that have a jar of libraries for each platform. */
  private static final List<String> ARTIFACTS = List.of("dnnl", "opencl", "javacpp");

  private static final String BINDING_CLASS = "org/bytedeco/dnnl/global/dnnl.class";
  private static final String GOMP = "libgomp.so.1";

  private OneDnnFiles() {}

  /** Returns JavaCPP's name for this system and processor, such as {@code linux-x86_64}. */
  public static String platform() {
    return Loader.Detector.getPlatform();
  }

  /**
   * Writes all the libraries into {@code folder}, and returns the files. An application that has
   * left out oneDNN's classes too wants none.
   *
   * @throws IngotException if the class path lacks one of their jars
   */
  public static List<Path> unpackInto(Path folder) throws IOException {
    if (OneDnnFiles.class.getClassLoader().getResource(BINDING_CLASS) == null) {
      return List.of();
    }
    List<Path> files = new ArrayList<>();
    for (String artifact : ARTIFACTS) {
      URL binding = binding(artifact);
      if (!(binding.openConnection() instanceof JarURLConnection connection)) {
        throw new IngotException(binding + ": is in no jar");
      }
      connection.setUseCaches(false);
      try (JarFile jar = connection.getJarFile()) {
        files.addAll(unpack(jar, resourceFolder(artifact), folder));
      }
    }
    return files;
  }

  /**
   * Has JavaCPP load from a folder, if it is not to unpack the libraries itself. JavaCPP reads
   * these settings once, when it is first used.
   *
   * @throws IngotException if a library is neither there nor on the class path
   */
  static void locate() {
    Optional<Path> folder = folder();
    if (folder.isPresent()) {
      ARTIFACTS.forEach(artifact -> NativesFolder.require(folder.get(), bindingName(artifact)));
      System.setProperty("org.bytedeco.javacpp.pathsFirst", "true");
      System.setProperty("org.bytedeco.javacpp.platform.linkpath", folder.get().toString());
    } else {
      ARTIFACTS.forEach(OneDnnFiles::binding);
    }
  }

  /** Returns Linux's libgomp, where JavaCPP will find it too. */
  static Path gomp() throws IOException {
    Optional<Path> folder = folder();
    return folder.isPresent()
        ? folder.get().resolve(GOMP)
        : Loader.cacheResource(resource("dnnl", GOMP)).toPath();
  }

  /** Returns the {@link NativesFolder}, or a copy of what JavaCPP cannot see on the module path. */
  private static Optional<Path> folder() {
    Optional<Path> named = NativesFolder.find();
    if (named.isPresent() || visible("dnnl", bindingName("dnnl")).isPresent()) {
      return named;
    }
    try {
      JarURLConnection jar = (JarURLConnection) binding("dnnl").openConnection();
      String name = jar.getJarFileURL().getPath().replaceAll(".*/|\\.jar$", "");
      Path folder = NativesFolder.inUserCache(name);
      Path complete = folder.resolve("complete");
      if (!Files.exists(complete)) {
        unpackInto(folder);
        NativesFolder.write(complete, InputStream.nullInputStream());
      }
      return Optional.of(folder);
    } catch (IOException e) {
      throw new IngotException(
          "its libraries on the module path cannot be unpacked (%s); run java with --add-modules ALL-MODULE-PATH"
              .formatted(e),
          e);
    }
  }

  /** Libraries lie directly in an artifact's folder, and headers and the like below it. */
  private static List<Path> unpack(JarFile jar, String prefix, Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    for (JarEntry entry : Collections.list(jar.entries())) {
      String name = entry.getName().substring(entry.getName().lastIndexOf('/') + 1);
      if (!entry.isDirectory() && entry.getName().equals(prefix + name)) {
        try (InputStream in = jar.getInputStream(entry)) {
          files.add(NativesFolder.write(folder.resolve(name), in));
        }
      }
    }
    return files;
  }

  private static URL binding(String artifact) {
    return resource(artifact, bindingName(artifact));
  }

  private static URL resource(String artifact, String name) {
    return visible(artifact, name)
        .or(() -> NativeModules.find(artifact, platform(), resourceFolder(artifact) + name))
        .orElseThrow(
            () ->
                new IngotException(
                    "the class path lacks the native jar of org.bytedeco:%s, whose classifier here is %s"
                        .formatted(artifact, platform())));
  }

  private static Optional<URL> visible(String artifact, String name) {
    return Optional.ofNullable(
        Loader.class.getClassLoader().getResource(resourceFolder(artifact) + name));
  }

  private static String bindingName(String artifact) {
    return System.mapLibraryName(artifact.equals("opencl") ? "jniOpenCL" : "jni" + artifact);
  }

  private static String resourceFolder(String artifact) {
    return "org/bytedeco/" + artifact + "/" + platform() + "/";
  }
}

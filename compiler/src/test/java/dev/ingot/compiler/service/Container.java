package dev.ingot.compiler.service;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Runs a model in one class loader after another, as an application server would. */
public final class Container {
  private Container() {}

  /** Takes for each application its class path. All stay loaded, and each prints one line. */
  public static void main(String[] args) throws Exception {
    List<Supplier<?>> applications = new ArrayList<>();
    for (String classPath : args) {
      List<URL> urls =
          new ArrayList<>(
              List.of(Container.class.getProtectionDomain().getCodeSource().getLocation()));
      for (String entry : classPath.split(File.pathSeparator)) {
        urls.add(Path.of(entry).toUri().toURL());
      }
      ClassLoader loader =
          new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      applications.add(
          (Supplier<?>)
              loader
                  .loadClass(Container.class.getName() + "$Application")
                  .getConstructor()
                  .newInstance());
    }
    applications.forEach(application -> System.out.println(application.get()));
  }

  /** Gives the start of the model's result, or the reason for which it cannot run. */
  public static final class Application implements Supplier<String> {
    private Model model;

    static String describe(Model model) {
      Tensor x = new RandomTensors(1).next(ElementType.F32, 1, 3, 20, 20);
      return Arrays.toString(
          model.runAsync(Map.of("x", x)).join().get("y").range(0, 4).toFloatArray());
    }

    @Override
    public String get() {
      try {
        model = (Model) Class.forName(Service.CLASS).getMethod("load").invoke(null);
        return describe(model);
      } catch (ReflectiveOperationException failure) {
        return String.valueOf(failure.getCause());
      }
    }
  }
}

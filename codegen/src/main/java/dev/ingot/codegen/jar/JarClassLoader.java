package dev.ingot.codegen.jar;

import dev.ingot.codegen.source.ModelName;
import dev.ingot.runtime.Model;
import java.net.URL;
import java.net.URLClassLoader;
import org.jspecify.annotations.Nullable;

/** Takes a model from its jar alone, though the class path may have another of the same name. */
final class JarClassLoader extends URLClassLoader {
  private final ModelName model;

  JarClassLoader(URL jar, ModelName model) {
    super(new URL[] {jar}, Model.class.getClassLoader());
    this.model = model;
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.equals(model.qualified()) && !name.startsWith(model.qualified() + "$")) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    return loaded != null ? loaded : findClass(name);
  }

  @Override
  public @Nullable URL getResource(String name) {
    return name.startsWith(model.path() + ".") ? findResource(name) : super.getResource(name);
  }
}

package com.example;

import dev.ingot.tensor.Tensor;
import java.io.File;
import java.util.Arrays;

public class App {
  public static void main(String[] args) {
    try (Totals totals = Totals.load()) {
      Tensor sums = totals.run(Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3));
      System.out.println(totals.inputs().get(0).type() + " " + Arrays.toString(sums.toFloatArray()));
    }
    for (String jar : System.getProperty("jdk.module.path").split(File.pathSeparator)) {
      System.out.println(new File(jar).getName());
    }
  }
}

package com.example;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ingot.tensor.Tensor;
import java.io.File;
import java.util.Arrays;
import models.Numbered;
import org.junit.jupiter.api.Test;

class TotalsTest {
  @Test
  void runsTheGeneratedClassWithItsWeights() {
    float[] rows = new float[200];
    Arrays.fill(rows, 100, 200, 2);
    try (Totals totals = Totals.load()) {
      assertEquals("f32[2, 100]", totals.inputs().get(0).type());
      assertArrayEquals(new float[] {0, 200}, totals.run(Tensor.of(rows, 2, 100)).toFloatArray());
    }
  }

  @Test
  void storesPlansForATypicalSize() {
    String[] resources = new File("target/classes/models").list();
    assertTrue(Arrays.stream(resources).anyMatch(name -> name.matches("Wide.*\\.plan")));
  }

  @Test
  void fixesTheShapeOfAnInputThatIsNamedByANumber() {
    try (Numbered numbered = Numbered.load()) {
      assertEquals("f32[3, 4]", numbered.inputs().get(0).type());
    }
  }
}

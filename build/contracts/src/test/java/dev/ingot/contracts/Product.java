package dev.ingot.contracts;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;

/** The classes that Ingot ships. */
public final class Product {
  public static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(
              location ->
                  !location.matches(
                      Pattern.compile(".*/dev/ingot/(benchmarks|contracts|samples)/.*")))
          .importPackages("dev.ingot");

  private Product() {}
}

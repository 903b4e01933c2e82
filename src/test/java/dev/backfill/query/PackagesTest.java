package dev.backfill.query;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import org.junit.jupiter.api.Test;

class PackagesTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.backfill");

  @Test
  void otherPackagesUseNoSubpackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.backfill.query..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.backfill.query.*..")
        .check(SOURCE);
  }

  @Test
  void theSubpackagesFormNoCycle() {
    SlicesRuleDefinition.slices()
        .matching("dev.backfill.query.(*)")
        .should()
        .beFreeOfCycles()
        .check(SOURCE);
  }
}

package dev.backfill;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.backfill.run.commit.Sink;
import dev.backfill.table.StoredTable;
import dev.backfill.table.delta.LogStores;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The package table of docs/architecture.md. */
class ArchitectureTest {
  private static final List<List<String>> TOP_TO_BOTTOM =
      List.of(
          List.of(""),
          List.of("launch"),
          List.of("cli"),
          List.of("console"),
          List.of("report"),
          List.of("service"),
          List.of("run", "diff", "sqltest"),
          List.of("status"),
          List.of("compute"),
          List.of("bind"),
          List.of("source", "query", "check", "state"),
          List.of("table"),
          List.of("spark", "rows", "io", "event"),
          List.of("plan"),
          List.of("ledger"),
          List.of("config"),
          List.of("time"),
          List.of("api"));

  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.backfill");

  @Test
  void importsPointDownAndNeverSideways() {
    assertThat(SOURCE.stream().map(ArchitectureTest::part).distinct())
        .containsExactlyInAnyOrderElementsOf(TOP_TO_BOTTOM.stream().flatMap(List::stream).toList());
    assertThat(
            SOURCE.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith("dev.backfill"))
                .filter(
                    use ->
                        !part(use.getOriginClass()).equals(part(use.getTargetClass()))
                            && level(use.getOriginClass()) >= level(use.getTargetClass())))
        .isEmpty();
  }

  @Test
  void nothingUsesDeltasInternals() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.spark.sql.delta..")
        .check(SOURCE);
  }

  @Test
  void planningNeedsNoSpark() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.backfill.plan",
            "dev.backfill.ledger",
            "dev.backfill.event",
            "dev.backfill.config",
            "dev.backfill.time")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.spark..")
        .check(SOURCE);
  }

  @Test
  void onlyTheChoiceOfFormatAndTheProgressTableKnowThatTablesAreDelta() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.backfill.table.delta", "dev.backfill")
        .and()
        .haveNameNotMatching(".*\\.(Formats|ProgressTable)")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("dev.backfill.table.delta", "io.delta..")
                .and(not(equivalentTo(LogStores.class))))
        .check(SOURCE);
  }

  @Test
  void nothingElseNeedsIcebergsRuntime() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.backfill.table.iceberg")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.iceberg..")
        .check(SOURCE);
  }

  @Test
  void rowsReachATableOnlyThroughTheCommitPath() {
    assertThat(callersOf(StoredTable.class, "replace")).containsExactly("TableSink$1");
    assertThat(callersOf(Sink.Held.class, "backUp")).containsExactly("CommitPath");
    assertThat(callersOf(Sink.Held.class, "replace")).containsExactly("CommitPath");
  }

  @Test
  void everyPackageSaysWhatItIsFor() {
    assertThat(SOURCE.stream().map(JavaClass::getPackageName).distinct())
        .isNotEmpty()
        .allSatisfy(
            name ->
                assertThat(Path.of("src/main/java", name.replace('.', '/'), "package-info.java"))
                    .exists());
  }

  private static Stream<String> callersOf(Class<?> type, String method) {
    return SOURCE.stream()
        .filter(
            caller ->
                caller.getMethodCallsFromSelf().stream()
                    .filter(call -> !call.getOrigin().getModifiers().contains(JavaModifier.BRIDGE))
                    .anyMatch(
                        call ->
                            call.getName().equals(method)
                                && call.getTargetOwner().isAssignableTo(type)))
        .map(caller -> caller.getName().replaceFirst(".*\\.", ""));
  }

  private static String part(JavaClass type) {
    return type.getPackageName().replaceFirst("dev\\.backfill\\.?(\\w*).*", "$1");
  }

  private static int level(JavaClass type) {
    return IntStream.range(0, TOP_TO_BOTTOM.size())
        .filter(level -> TOP_TO_BOTTOM.get(level).contains(part(type)))
        .findFirst()
        .orElseThrow();
  }
}

package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description = "Write a small project that runs, to start from.",
    footer = "  backfill init my-project")
final class InitCommand extends BaseCommand {
  private static final List<String> FILES =
      List.of("backfill.conf", "sql/revenue.sql", "data/orders.csv", "gitignore");
  private static final Pattern DAYS_AGO = Pattern.compile("<(\\d+) days ago>");

  @Parameters(paramLabel = "DIR", description = "A folder on this machine; it is made if need be.")
  String folder = "";

  @Override
  Reply answer(Host host, CommandOutput out) {
    if (folder.contains("://")) {
      throw BackfillException.refused(
          "Cannot write a project to " + folder + ".",
          "init writes to this machine.",
          "name a local folder.");
    }
    for (String name : FILES) {
      if (!name.equals("gitignore") && Files.exists(place(name))) {
        throw BackfillException.refused(
            "Cannot write a project to " + folder + ".",
            place(name) + " is there already.",
            "name a new folder.");
      }
    }
    // Recent orders, so that the first run is short and the scheduled run has days to catch up.
    LocalDate today = LocalDate.ofInstant(host.clock().instant(), ZoneOffset.UTC);
    FlagFiles files = new FlagFiles(host.engine());
    FILES.stream()
        .filter(name -> !Files.exists(place(name)))
        .forEach(
            name ->
                files.write(
                    place(name).toString(),
                    DAYS_AGO
                        .matcher(template(name))
                        .replaceAll(
                            found -> today.minusDays(Long.parseLong(found.group(1))).toString()),
                    "init"));
    String program = "  " + host.program();
    String config = " --config " + PipelineFlags.quoted(place("backfill.conf").toString());
    return Reply.sentences(
        List.of(
            "Wrote a project to " + folder + ". Test its SQL, and then build its tables:",
            program + " test" + config,
            program + " run --full" + config));
  }

  private Path place(String name) {
    return Path.of(folder, name.equals("gitignore") ? ".gitignore" : name);
  }

  private static String template(String name) {
    try {
      return IOUtils.toString(
          requireNonNull(InitCommand.class.getResource("starter/" + name)), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

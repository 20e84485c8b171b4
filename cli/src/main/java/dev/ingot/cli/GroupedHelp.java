package dev.ingot.cli;

import dev.ingot.cli.table.StoreFlags;
import dev.ingot.cli.table.TlsFlags;
import java.lang.reflect.Member;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Lists a subcommand's own flags first, and then under headings those that many share. */
final class GroupedHelp {
  private static final String OWN = "";
  private static final String COMPILING = "Compiling:";
  private static final String TABLES = "Tables and their servers:";

  private static final Map<Class<?>, String> HEADINGS =
      Map.of(CompileFlags.class, COMPILING, StoreFlags.class, TABLES, TlsFlags.class, TABLES);

  private GroupedHelp() {}

  /** Sets the layout of a command and of the subcommands that it has so far. */
  static void install(CommandLine command) {
    command.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_OPTION_LIST, GroupedHelp::flags);
    command.getCommandSpec().usageMessage().abbreviateSynopsis(true);
    command.getSubcommands().values().forEach(GroupedHelp::install);
  }

  private static String flags(Help help) {
    StringBuilder text = new StringBuilder();
    for (String heading : List.of(OWN, COMPILING, TABLES)) {
      List<OptionSpec> flags =
          help.commandSpec().options().stream()
              .filter(flag -> heading.equals(heading(flag)))
              .toList();
      if (!flags.isEmpty()) {
        text.append(heading.equals(OWN) ? "" : "%n%s%n".formatted(heading));
        Comparator<OptionSpec> order =
            Comparator.comparing((OptionSpec flag) -> !flag.required())
                .thenComparing(flag -> flag.usageHelp() || flag.versionHelp())
                .thenComparing(OptionSpec::longestName);
        text.append(
            help.optionListExcludingGroups(
                flags, help.createDefaultLayout(), order, help.parameterLabelRenderer()));
      }
    }
    return text.toString();
  }

  private static String heading(OptionSpec flag) {
    return flag.userObject() instanceof Member member
        ? HEADINGS.getOrDefault(member.getDeclaringClass(), OWN)
        : OWN;
  }
}

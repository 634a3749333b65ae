package dev.sluice;

import java.util.HashMap;
import java.util.Map;

/** Reads the NAME=VALUE arguments of the long runs, which have no test library at hand. */
public final class NamedArguments {
  private NamedArguments() {}

  /** Exits with the usage text if that lists no such name at the start of a line. */
  public static Map<String, String> parse(String[] arguments, String usage) {
    Map<String, String> given = new HashMap<>();
    for (String argument : arguments) {
      String[] pair = argument.split("=", 2);
      if (pair.length < 2 || !usage.contains("\n  " + pair[0] + " ")) {
        System.err.print(usage);
        System.exit(2);
      }
      given.put(pair[0], pair[1]);
    }
    return given;
  }
}

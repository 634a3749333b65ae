package dev.sluice.cli;

import static java.util.Objects.requireNonNull;

import dev.sluice.Command;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.error.DeadlockException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the flags {@code --launch} ask for, bound to a program. */
final class Launches {

  private static final Pattern REPEATED =
      Pattern.compile("\\s*(\\d{1,9})\\s*\\*\\s*\\{(.*)}\\s*", Pattern.DOTALL);

  /** One flag: pipelines that are launched in their order, so many times over. */
  record Group(int rounds, List<List<CallText>> pipelines) {}

  /** A pipeline as the user wrote it. */
  private static final class Written {
    final Command command;
    final List<String> kernels;
    @Nullable Event latest;

    /** How it ran, if one of its kernels has been launched again since. */
    @Nullable String plan;

    Written(Command command, List<CallText> calls) {
      this.command = command;
      kernels = calls.stream().map(CallText::kernel).toList();
    }
  }

  final Command all;
  private final List<Written> written = new ArrayList<>();

  /** The same launches, with the last round of each group apart. */
  private final List<Written> order = new ArrayList<>();

  Launches(Sluice cl, List<Group> groups, Function<CallText, KernelCall> bind) {
    List<Command> commands = new ArrayList<>();
    for (Group group : groups) {
      List<Written> round =
          group.pipelines.stream()
              .map(calls -> new Written(cl.pipeline(calls.stream().map(bind).toList()), calls))
              .toList();
      Command once = cl.sequence(round.stream().map(launch -> launch.command).toList());
      commands.add(group.rounds == 1 ? once : once.repeat(group.rounds));
      written.addAll(round);
      if (group.rounds > 1) {
        Written earlier =
            new Written(
                once.repeat(group.rounds - 1L),
                group.pipelines.stream().flatMap(List::stream).toList());
        earlier.plan = "";
        order.add(earlier);
      }
      order.addAll(round);
    }
    all = cl.sequence(commands);
  }

  /** Reads {@code LAUNCH; LAUNCH}, or {@code N*{LAUNCH; LAUNCH}}. */
  static Group parse(String text, Data data) {
    Matcher repeated = REPEATED.matcher(text);
    boolean repeats = repeated.matches();
    int rounds = repeats ? Integer.parseInt(repeated.group(1)) : 1;
    if (rounds < 1) {
      throw new WrongUsage("--launch '" + text + "': a group runs at least once");
    }
    return new Group(
        rounds,
        Stream.of((repeats ? repeated.group(2) : text).split(";", -1))
            .map(launch -> CallText.parse(launch, data))
            .toList());
  }

  /**
   * Runs them all. A kernel tells only of its latest launch, so before a pipeline takes a kernel
   * from another, this waits for the other and keeps its plan.
   */
  void runKeepingPlans() {
    Map<String, Written> users = new HashMap<>();
    List<Event> events = new ArrayList<>();
    for (Written launch : order) {
      for (String kernel : launch.kernels) {
        Written earlier = users.put(kernel, launch);
        if (earlier != null && !earlier.equals(launch) && earlier.plan == null) {
          keepPlan(earlier);
        }
      }
      launch.latest = launch.command.launch();
      events.add(launch.latest);
    }
    events.forEach(Event::await);
  }

  private static void keepPlan(Written launch) {
    try {
      requireNonNull(launch.latest).await();
    } catch (DeadlockException e) {
      // It may wait for a later launch. If it has failed, the last wait throws again.
    }
    launch.plan = launch.command.explain().toString();
  }

  /** Returns how each pipeline has run, once however often it is repeated. */
  List<String> plans() {
    return written.stream()
        .map(launch -> launch.plan != null ? launch.plan : launch.command.explain().toString())
        .toList();
  }
}

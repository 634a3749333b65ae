package dev.sluice.internal.dataflow;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Submits launches as tasks, each in the form that its kernel needs. */
public final class Launcher {
  private Launcher() {}

  /** Submits one launch. In a steady loop, joining the task before it makes all checks. */
  public static List<Task> submit(Launch launch) {
    Task shared =
        launch.isPlain()
            ? launch.kernel().order.join(launch.kernel(), launch.accesses(), launch)
            : null;
    return shared != null ? List.of(shared) : submit(List.of(launch));
  }

  /** Submits the members of a pipeline, and returns their tasks. */
  public static List<Task> submit(List<Launch> given) {
    for (Launch launch : given) {
      launch.requireOpen();
    }
    if (given.size() == 1
        && !given.get(0).kernel().usesChannels
        && given.get(0).range().items() > 0) {
      bindPipes(given.get(0));
      return List.of(alone(given.get(0)));
    }
    LoadedProgram first = given.isEmpty() ? null : given.get(0).program();
    Task repeated =
        first != null && given.get(0).kernel().isStage() ? first.scheduler().repeat(given) : null;
    if (repeated != null) {
      return List.of(repeated);
    }
    List<Launch> launches =
        producersFirst(given.stream().filter(launch -> launch.range().items() > 0).toList());
    launches.forEach(Launcher::bindPipes);
    List<Launch> piped =
        launches.stream()
            .filter(launch -> !launch.kernel().usesChannels && launch.hasPipes())
            .toList();
    boolean rounds = piped.stream().anyMatch(Launch::retries);
    boolean inRounds = false;
    List<Task> tasks = new ArrayList<>();
    Set<LoadedProgram> streamed = new HashSet<>();
    for (Launch launch : launches) {
      if (launch.kernel().usesChannels) {
        if (streamed.add(launch.program())) {
          tasks.addAll(
              streams(
                  launches.stream()
                      .filter(
                          other ->
                              other.kernel().usesChannels && other.program() == launch.program())
                      .toList()));
        }
      } else if (!rounds || !piped.contains(launch)) {
        tasks.add(alone(launch));
      } else if (!inRounds) {
        inRounds = true;
        tasks.add(hostDriven(piped));
      }
    }
    return tasks;
  }

  static void bindPipes(Launch launch) {
    for (int i = 0; launch.hasPipes() && i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof PipeState pipe) {
        if (!launch.kernel().usesChannels
            && launch.pipes(true).contains(pipe)
            && launch.pipes(false).contains(pipe)) {
          throw launch.kernel().mistake("a kernel cannot both read and write one pipe");
        }
        pipe.bind(launch, launch.parameter(i).variable());
      }
    }
  }

  /**
   * Keeps the given order, except that a kernel comes after those that fill its pipes, where no
   * cycle forbids that.
   */
  private static List<Launch> producersFirst(List<Launch> launches) {
    List<Launch> rest = new ArrayList<>(launches);
    List<Launch> sorted = new ArrayList<>();
    while (!rest.isEmpty()) {
      Launch next =
          rest.stream()
              .filter(launch -> rest.stream().noneMatch(other -> feeds(other, launch)))
              .findFirst()
              .orElse(rest.get(0));
      rest.remove(next);
      sorted.add(next);
    }
    return sorted;
  }

  static boolean feeds(Launch producer, Launch consumer) {
    return !producer.equals(consumer)
        && !Collections.disjoint(producer.pipes(true), consumer.pipes(false));
  }

  private static Task alone(Launch launch) {
    Kernel kernel = launch.kernel();
    if (kernel.isHostDriven()) {
      return hostDriven(List.of(launch));
    }
    return kernel.order.submit(
        new Task(kernel.taskName, launch.accesses(), launch).ofKernel(kernel));
  }

  private static Task hostDriven(List<Launch> launches) {
    Engine engine = launches.get(0).program().engine;
    String name = launches.stream().map(launch -> launch.kernel().taskName).collect(joining(" | "));
    return engine
        .order()
        .submit(
            new Task(
                name,
                launches.stream().flatMap(launch -> launch.accesses().stream()).toList(),
                (Work.OnHost)
                    task ->
                        engine.withScratch(
                            scratch -> {
                              SplitRun split =
                                  launches.size() == 1 ? launches.get(0).kernel().split : null;
                              if (split == null || !split.run(launches.get(0), scratch, task)) {
                                new Rounds(launches, scratch, task).run();
                              }
                            })));
  }

  private static List<Task> streams(List<Launch> members) {
    LoadedProgram program = members.get(0).program();
    if (members.get(0).kernel().isStage()) {
      return program.scheduler().submit(members);
    }
    // Connected kernels need a queue each, and no event between them.
    boolean open = !program.topology.closure(members).isClosed();
    List<Task> tasks =
        members.stream()
            .map(
                launch ->
                    new Task(launch.kernel().taskName, launch.accesses(), launch)
                        .ofKernel(launch.kernel())
                        .onOwnQueue(launch.kernel())
                        .openEnded(open))
            .toList();
    program.engine.order().submit(tasks, () -> {});
    for (int i = 0; i < tasks.size(); i++) {
      program.topology.noteNative(members.get(i), tasks.get(i));
    }
    return tasks;
  }
}

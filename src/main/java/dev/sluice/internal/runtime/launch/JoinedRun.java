package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.compiler.analysis.OwnElements;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.derived.KernelForms;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.runtime.argument.Argument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Two launches of a loop as one, since a GPU runs a small kernel faster than its driver takes it.
 * Each work-item runs the first kernel and then the second. That gives the same results if all that
 * they share and write is used only element by element. Immutable.
 */
public record JoinedRun(DeviceKernel kernel, List<KernelValue> values, Range range)
    implements Consumer<CommandQueue> {
  /** The parameters of both then fit every device. */
  private static final int MOST_PARAMETER_BYTES = 256;

  /** Returns what enqueues a body, with neighbours joined where they can be. */
  public static List<Consumer<CommandQueue>> within(List<LoopStep.Single> body, boolean onGpu) {
    List<Consumer<CommandQueue>> steps = new ArrayList<>();
    for (int i = 0; i < body.size(); ) {
      Optional<JoinedRun> pair =
          i + 1 < body.size()
                  && body.get(i) instanceof LoopStep.Run first
                  && body.get(i + 1) instanceof LoopStep.Run second
                  && (onGpu
                      || first.launch().program().built().options().overrides().joinsKernels())
              ? first.launch().joinedWith(second.launch())
              : Optional.empty();
      steps.add(pair.isPresent() ? pair.get() : body.get(i)::enqueue);
      i += pair.isPresent() ? 2 : 1;
    }
    return steps;
  }

  /** Builds the joined kernel, if the two can have one and this is its first use. */
  static Optional<JoinedRun> of(Launch given, Launch next) {
    Launch first = given.withoutTests();
    Launch second = next.withoutTests();
    Range range = first.range();
    if (!first.program().equals(second.program())
        || !range.equals(second.range())
        || !range.offset().isEmpty()
        || !isSimple(first)
        || !isSimple(second)
        || !DeepStack.call(() -> areApart(first, second))) {
      return Optional.empty();
    }
    List<KernelValue> values = Generated.concat(first.values(null), second.values(null));
    int bytes =
        values.stream()
            .mapToInt(
                value ->
                    value instanceof KernelValue.Bytes copied
                        ? Math.max(8, copied.array().length)
                        : 8)
            .sum();
    return bytes > MOST_PARAMETER_BYTES
        ? Optional.empty()
        : first
            .forms()
            .joined
            .computeIfAbsent(
                second.name(),
                name ->
                    first
                        .forms()
                        .base
                        .then(
                            (unit, kernel) ->
                                KernelForms.joined(
                                    first.forms().built.lowered().unit(),
                                    kernel,
                                    routineOf(second))))
            .compiled()
            .filter(kernel -> range.groupItems() <= kernel.maxGroupSize())
            .map(kernel -> new JoinedRun(kernel, values, range));
  }

  /** A device limits the constant buffers of one kernel. */
  private static boolean isSimple(Launch launch) {
    return launch.hidden().isEmpty()
        && launch.forms() != launch.kernel().shifted
        && !launch.kernel().signature.followsPointers()
        && launch.kernel().signature.parameters().stream()
            .noneMatch(parameter -> parameter.type().pointee().space() == Space.CONSTANT)
        && launch.arguments().stream()
            .noneMatch(
                argument ->
                    argument instanceof Argument.Buffer buffer
                        && (buffer.region().isUnaligned()
                            || buffer.region().memory().kind() != Memory.Kind.PLAIN))
        && launch.forms().movable.ignoresGroups()
        && canBeHelper(routineOf(launch));
  }

  /** Only a kernel may declare a variable in constant memory. */
  private static boolean canBeHelper(Routine kernel) {
    return Uses.declared(kernel.body()).stream().allMatch(Variable::isPerCall);
  }

  private static Routine routineOf(Launch launch) {
    Lowering lowering = launch.forms().built.lowered();
    return lowering.unit().routine(lowering.driverName(launch.name())).orElseThrow();
  }

  /** Returns whether no work-item of one can meet another work-item of the other. */
  private static boolean areApart(Launch first, Launch second) {
    Unit unit = first.forms().built.lowered().unit();
    if (!unit.reaching(
            node ->
                node instanceof Expr.Call call
                    && (call.name().equals("printf")
                        || unit.callees(call).stream().anyMatch(Routine::isKernel)))
        .isEmpty()) {
      return false;
    }
    for (int i : buffersOf(first)) {
      for (int j : buffersOf(second)) {
        if (first.accessOf(i).overlaps(second.accessOf(j))
            && (first.parameter(i).writes() || second.parameter(j).writes())
            && !(first.arguments().get(i).equals(second.arguments().get(j))
                && usesOwnElements(first, i)
                && usesOwnElements(second, j))) {
          return false;
        }
      }
    }
    return true;
  }

  private static int[] buffersOf(Launch launch) {
    return IntStream.range(0, launch.arguments().size())
        .filter(i -> launch.arguments().get(i) instanceof Argument.Buffer)
        .toArray();
  }

  private static boolean usesOwnElements(Launch launch, int index) {
    Routine kernel = routineOf(launch);
    Map<Variable, Long> integers = new HashMap<>();
    for (int i = 0; i < launch.arguments().size(); i++) {
      Variable parameter = kernel.parameters().get(i);
      launch.integer(i).ifPresent(value -> integers.put(parameter, value));
    }
    Range range = launch.range();
    return new OwnElements(kernel, List.of(range.size(0), range.size(1), range.size(2)), integers)
        .areAllOf(kernel.parameters().get(index));
  }

  @Override
  public void accept(CommandQueue queue) {
    queue.launch(kernel, values, range, Link.NONE);
  }
}

package dev.sluice.internal.compiler.strategy;

import dev.sluice.generated.design.Call;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** One stage or compute unit of a generated launch. */
record Launched(Call call, Stage stage) {
  /** Returns the stages of a call, numbered from one on. */
  static List<Launched> of(Call call, int first, StageForms forms, Machine machine) {
    List<Long> size =
        IntStream.range(0, 3)
            .mapToObj(d -> d < call.global().size() ? (long) call.global().get(d) : 1)
            .toList();
    if (call.kind() == Call.Kind.AUTORUN) {
      return LongStream.range(0, size.get(0) * size.get(1) * size.get(2))
          .mapToObj(
              unit ->
                  new Launched(
                      call,
                      new Stage(
                          first + (int) unit,
                          call.kernel(),
                          Stage.Status.STARTING,
                          Shape.SINGLE,
                          Inputs.NONE.forUnit(
                              List.of(
                                  unit % size.get(0),
                                  unit / size.get(0) % size.get(1),
                                  unit / size.get(0) / size.get(1))),
                          Map.of(),
                          false)))
          .toList();
    }
    Routine kernel = forms.kernel(call.kernel());
    Map<Integer, Long> integers = new HashMap<>();
    for (int i = 0; i < kernel.parameters().size(); i++) {
      int index = i;
      if (i < call.arguments().size() && call.arguments().get(i) instanceof Call.Value given) {
        integers.put(i, given.number().longValue());
      }
      BoundsChecks.sized(kernel.parameters().get(i).name())
          .ifPresent(
              sized ->
                  integers.put(
                      index,
                      (long)
                          machine
                              .buffers
                              .get(((Call.Memory) call.arguments().get(sized)).buffer())
                              .capacity()));
    }
    List<Long> group =
        IntStream.range(0, 3)
            .mapToObj(
                d ->
                    d < call.group().size()
                        ? (long) call.group().get(d)
                        : kernel
                            .attribute("reqd_work_group_size")
                            .map(required -> required.integer(d, 1))
                            .orElse(1L))
            .toList();
    Shape shape =
        call.global().isEmpty()
            ? Shape.SINGLE
            : new Shape(
                !group.equals(Shape.SINGLE.group()) && forms.needsGroups(call.kernel())
                    ? Shape.Mode.GROUP
                    : Shape.Mode.ITEMS,
                call.global().size(),
                group);
    List<String> buffers = buffers(call);
    return List.of(
        new Launched(
            call,
            new Stage(
                first,
                call.kernel(),
                Stage.Status.STARTING,
                shape,
                new Inputs(integers, size, Inputs.NONE.offset(), Inputs.NONE.unit()),
                Map.of(),
                Set.copyOf(buffers).size() < buffers.size())));
  }

  static List<String> buffers(Call call) {
    return call.arguments().stream()
        .filter(Call.Memory.class::isInstance)
        .map(buffer -> ((Call.Memory) buffer).buffer())
        .toList();
  }

  /** Hidden parameters have none. */
  Call.Argument argument(int index) {
    return index < call.arguments().size() ? call.arguments().get(index) : null;
  }
}

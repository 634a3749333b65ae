package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Streams;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.IrPrinter;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.strategy.ChunkedStage;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.strategy.StagePasses;
import dev.sluice.internal.compiler.strategy.Tuning;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.fusion.Member;
import dev.sluice.internal.compiler.transform.sweep.Rows;
import dev.sluice.internal.compiler.transform.sweep.StepLoop;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Shows each stage's parallel form on its own, for a launch with all integer arguments 4096. Needs
 * {@link DeepStack}.
 */
public final class SampleForms {
  private static final long SAMPLE = 4096;

  private final StageForms forms;

  private SampleForms(StageForms forms) {
    this.forms = forms;
  }

  /** Returns the generated kernels as OpenCL C. */
  public static String text(StageForms forms) {
    return all(forms, new SampleForms(forms)::sample);
  }

  /** Returns the intermediate representation after a pass, for each stage that gets it. */
  public static String after(StagePasses.Name wanted, StageForms forms) {
    StringBuilder shown = new StringBuilder();
    SampleForms observed =
        new SampleForms(
            forms.with(
                new StagePasses(
                    forms.passes.device,
                    (pass, title, code) ->
                        shown.append(pass == wanted ? IrPrinter.effects(title, code) : ""))));
    return all(
        forms,
        name -> {
          shown.setLength(0);
          String form;
          try {
            form = observed.sample(name).lines().findFirst().orElseThrow();
          } catch (Obstacle e) {
            form = serial(e);
          }
          return form + "\n" + shown + "\n";
        });
  }

  private static String serial(Obstacle obstacle) {
    return "serial, as " + obstacle.getMessage();
  }

  private static String all(StageForms forms, UnaryOperator<String> each) {
    StringBuilder text = new StringBuilder();
    for (String name : forms.channels.kernels()) {
      text.append("// ---- ").append(name).append(": ");
      try {
        text.append(each.apply(name));
      } catch (Obstacle e) {
        text.append(serial(e)).append("\n\n");
      }
    }
    return text.toString();
  }

  private String fused(NormalForm form, Inputs inputs) {
    FlatLoop loop = new FlatLoop(form, inputs, Streams.UNKNOWN, endless -> OptionalLong.of(SAMPLE));
    Steps steps = new Steps(loop, forms.reorders).withoutDeadStores();
    Fusion fusion =
        forms.passes.fused(new Fusion.Plan(new Member(0, loop, Map.of()), steps, List.of()));
    new Tuning(forms.passes.device, false).checkPays(List.of(fusion));
    return forms.passes.program(forms.passes.spread(fusion.loop).kernels(), form).text();
  }

  private Optional<StepLoop> rows(NormalForm form, Inputs inputs) {
    try {
      return Optional.of(form)
          .filter(any -> form.all(Effect.Loop.class).size() > 1)
          .map(
              any ->
                  FlatLoop.within(
                      form.kernel().at(),
                      () -> forms.passes.rows(new Rows.Launched(0, form, inputs), List.of())));
    } catch (Obstacle e) {
      return Optional.empty();
    }
  }

  private String sample(String name) {
    Routine kernel = forms.kernel(name);
    StagePasses passes = forms.passes;
    Optional<Attribute> required = kernel.attribute("reqd_work_group_size");
    List<Long> group =
        IntStream.range(0, 3)
            .mapToObj(d -> required.map(size -> size.integer(d, 1)).orElse(1L))
            .toList();
    boolean meets = !group.equals(Shape.SINGLE.group()) && forms.needsGroups(name);
    Shape shape =
        forms.unit.reaches(kernel, VirtualItems::isQuestion)
            ? new Shape(meets ? Shape.Mode.GROUP : Shape.Mode.ITEMS, 3, group)
            : Shape.SINGLE;
    Inputs inputs =
        new Inputs(
            IntStream.range(0, kernel.parameters().size())
                .boxed()
                .collect(Collectors.toMap(i -> i, i -> SAMPLE)),
            List.of(group.get(0) * SAMPLE, group.get(1), group.get(2)),
            Inputs.NONE.offset(),
            Inputs.NONE.unit());
    NormalForm form = forms.formFor(name, shape, inputs);
    if (form.all(Effect.Transfer.class).stream().anyMatch(transfer -> transfer.moved() != null)) {
      throw new Obstacle(kernel.at(), "it polls");
    }
    if (shape.mode() == Shape.Mode.GROUP) {
      return "work-groups\n"
          + passes.program(passes.workGroups(0, form, inputs).kernels(), form).text();
    }
    try {
      return "a flat loop\n" + FlatLoop.within(kernel.at(), () -> fused(form, inputs));
    } catch (Obstacle e) {
      Optional<StepLoop> rows = rows(form, inputs);
      if (rows.isPresent()) {
        return "rows, as "
            + e.getMessage()
            + "\n"
            + passes.program(passes.spread(rows.get()).kernels(), form).text();
      }
      ChunkedStage stage = new ChunkedStage(form, passes);
      return "chunks, as "
          + e.getMessage()
          + "\n"
          + stage.stepper(passes).text()
          + IntStream.range(0, stage.loops.size())
              .mapToObj(
                  loop -> stage.planner(passes, loop).text() + stage.chunks(passes, loop).text())
              .collect(Collectors.joining());
    }
  }
}

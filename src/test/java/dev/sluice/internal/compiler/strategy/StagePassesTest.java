package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.network.Generator;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.interpreter.Interpreter;
import dev.sluice.internal.compiler.ir.verifier.Verifier;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.strategy.StagePasses.Name;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.AccessJoining;
import dev.sluice.internal.compiler.transform.BoundsTests;
import dev.sluice.internal.compiler.transform.LanePacking;
import dev.sluice.internal.compiler.transform.ShiftRecognition;
import dev.sluice.internal.compiler.transform.StoreSinking;
import dev.sluice.internal.compiler.transform.WindowSliding;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.fusion.Member;
import dev.sluice.internal.compiler.transform.sweep.Rows;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Interprets generated stages before and after each pass, and names the first pass that changes a
 * result. The properties {@code passes.first} and {@code passes.programs} choose the seeds.
 */
class StagePassesTest {
  private static final int LONGEST_STREAM = 50_000;

  /** How many stages each pass has been tried on. */
  private final Map<Name, Integer> tried = new EnumMap<>(Name.class);

  private final List<String> faults = new ArrayList<>();
  private int fusedAway;
  private int inPhases;
  private StageForms forms;
  private Random random;
  private String where;

  @Test
  @Timeout(value = 10, unit = TimeUnit.HOURS)
  void noPassChangesAResult() {
    long first = Long.getLong("passes.first", 0);
    for (long seed = first; seed < first + Long.getLong("passes.programs", 10); seed++) {
      long own = seed;
      DeepStack.call(() -> program(own));
    }
    System.out.println(
        "stages by pass: " + tried + "; fused away: " + fusedAway + "; in phases: " + inPhases);
    assertThat(faults).isEmpty();
    assertThat(tried).containsOnlyKeys(Name.values());
    assertThat(fusedAway).isPositive();
    assertThat(inPhases).isPositive();
  }

  /** Half of the programs are for threads, and a quarter are checked. */
  private boolean program(long seed) {
    random = new Random(seed);
    Design design = Generator.acyclic(seed, Set.of()).design();
    DeviceModel device =
        seed / 2 % 2 == 0
            ? DeviceModel.ofThreads(2, 1024, 1 << 20, 4096)
            : DeviceModel.inLockStep(2, false, 1024, seed % 3 == 0 ? 256 : 48 << 10, 4096);
    Target target =
        new Target() {
          @Override
          public DeviceModel model() {
            return device;
          }
        };
    Options options =
        Options.of(Fallback.ALWAYS)
            .withFlags(design.settings().options())
            .withScrutiny(seed / 4 % 4 == 1 ? Scrutiny.CHECKED : Scrutiny.NONE)
            .withOverrides(Overrides.NONE.withStagesAsWritten());
    forms =
        new Lowering(
                Source.read(SourceFile.of("generated.cl", design.source()), options, target),
                options,
                target)
            .stageForms();
    for (Job job : design.jobs()) {
      Machine machine = new Machine(forms);
      job.buffers()
          .forEach(
              buffer ->
                  machine.buffers.put(
                      buffer.name(), Machine.memory(buffer.bytes().length).put(0, buffer.bytes())));
      where = "seed " + seed;
      if (job.capacity() < LONGEST_STREAM || seed % 4 == 1) {
        job.launches().stream().limit(2).allMatch(launch -> launch(launch, machine));
      }
    }
    return true;
  }

  /** Returns false if a stage cannot be interpreted, so that later ones would lack their input. */
  private boolean launch(Launch launch, Machine machine) {
    List<Launched> stages = new ArrayList<>();
    launch.calls().forEach(call -> stages.addAll(Launched.of(call, stages.size(), forms, machine)));
    Machine before = machine.copy();
    boolean allEnded = true;
    for (Launched stage : stages) {
      try {
        NormalForm normal =
            forms.passes.normalForm(
                new Normaliser(
                    forms.unit, forms.channels, forms.passes.device, forms.checks != null),
                forms.kernel(stage.call().kernel()),
                stage.stage().shape());
        Machine start = machine.copy();
        Interpreter.Stop stop = machine.run(stage, normal.effects());
        if (stop == Interpreter.Stop.OUT_OF_STEPS) {
          return false;
        }
        allEnded &= stop == Interpreter.Stop.ENDED || stage.call().kind() == Call.Kind.AUTORUN;
        new Trial(stage, start, machine.content(), stop == Interpreter.Stop.ENDED)
            .allPasses(normal);
      } catch (Obstacle e) {
        return false;
      } catch (IllegalStateException e) {
        System.out.println(where + ", " + stage.call().kernel() + ": " + e.getMessage());
        return false;
      }
    }
    List<String> buffers =
        launch.calls().stream().flatMap(call -> Launched.buffers(call).stream()).toList();
    if (allEnded && Set.copyOf(buffers).size() == buffers.size()) {
      placed(stages, before, machine.content());
    }
    return true;
  }

  /** Runs a whole launch as the strategy places it, with the stages that it fuses into others. */
  private void placed(List<Launched> stages, Machine start, Map<String, String> expected) {
    Set<Integer> filled =
        start.rings.keySet().stream()
            .filter(ring -> !start.ring(ring).isEmpty())
            .collect(Collectors.toSet());
    Placement placement =
        new Strategy(
                forms,
                new Tuning(forms.passes.device, true),
                new Strategy.Demands("", "", Set.of()))
            .place(
                new Request(
                    stages.stream().map(Launched::stage).toList(),
                    true,
                    true,
                    filled,
                    Map.of(),
                    Sharing.NONE,
                    Request.HostEnds.NONE,
                    false));
    fusedAway +=
        (int) placement.forms().values().stream().filter(Placement.Fused.class::isInstance).count();
    new Trial(stages.get(0), start, expected, true)
        .compare(
            Name.FUSION,
            machine ->
                placement
                    .chain()
                    .ifPresentOrElse(
                        chain -> SweepHost.run(chain, stages::get, forms, machine, random),
                        () ->
                            stages.forEach(
                                stage ->
                                    run(
                                        stage,
                                        placement.forms().get(stage.stage().number()),
                                        stages,
                                        machine))));
  }

  private void run(Launched stage, Placement.Form form, List<Launched> all, Machine machine) {
    if (form instanceof Placement.Swept swept) {
      SweepHost.run(swept.main().sweep(), all::get, forms, machine, random);
    } else if (!(form instanceof Placement.Fused)) {
      machine.run(stage, forms.form(stage.call().kernel(), stage.stage().shape()).effects());
    }
  }

  /** One stage, with what its normal form has made of a start. */
  private final class Trial {
    private final Launched stage;
    private final Machine start;
    private final Map<String, String> expected;
    private final boolean ends;
    private final int faultsBefore = faults.size();

    Trial(Launched stage, Machine start, Map<String, String> expected, boolean ends) {
      this.stage = stage;
      this.start = start;
      this.expected = expected;
      this.ends = ends;
    }

    void compare(Name pass, Consumer<Machine> after) {
      Machine machine = start.copy();
      String fault;
      try {
        after.accept(machine);
        Map<String, String> content = machine.content();
        fault =
            Stream.of(content, expected)
                .flatMap(own -> own.keySet().stream())
                .distinct()
                .filter(part -> !Objects.equals(content.get(part), expected.get(part)))
                .collect(Collectors.joining(", "));
        tried.merge(pass, 1, Integer::sum);
      } catch (Obstacle e) {
        return;
      } catch (RuntimeException | AssertionError e) {
        fault = e + " at " + e.getStackTrace()[0];
      }
      if (!fault.isEmpty() && faults.size() == faultsBefore) {
        faults.add(where + ", " + stage.call().kernel() + ": " + pass + " changes " + fault);
        System.out.println(faults.get(faultsBefore));
      }
    }

    private List<Effect> same(Name pass, List<Effect> effects) {
      compare(
          pass,
          machine -> {
            Verifier.verify(effects);
            machine.run(stage, effects);
          });
      return effects;
    }

    void allPasses(NormalForm normal) {
      tried.merge(Name.NORMAL_FORM, 1, Integer::sum);
      if (forms.checks != null) {
        BoundsTests tests = new BoundsTests(normal);
        same(
            Name.BOUNDS_TESTS,
            tests.with(tests.ofAll().unproved(Inputs.NONE), forms.checks).effects());
      }
      NormalForm form =
          forms.formFor(stage.call().kernel(), stage.stage().shape(), stage.stage().inputs());
      same(Name.SHIFT_RECOGNITION, ShiftRecognition.apply(normal.effects()));
      same(Name.ROTATING_SUMS, form.effects());
      List<Effect> slid = same(Name.WINDOW_SLIDING, WindowSliding.apply(form.effects()));
      if (stage.stage().aliased()
          || form.all(Effect.Transfer.class).stream()
              .anyMatch(transfer -> transfer.moved() != null)) {
        return;
      }
      same(
          Name.ACCESS_JOINING,
          AccessJoining.apply(
              same(Name.STORE_SINKING, StoreSinking.apply(slid, false)), Long.BYTES));
      same(Name.LANE_PACKING, LanePacking.apply(StoreSinking.apply(slid, false)));
      if (form.shape().mode() == Shape.Mode.GROUP) {
        if (ends) {
          compare(
              Name.WORK_GROUPS,
              machine -> sweep(forms.passes.workGroups(0, form, stage.stage().inputs()), machine));
        }
        return;
      }
      if (ends) {
        compare(
            Name.SPREADING,
            machine -> sweep(FlatLoop.within(form.kernel().at(), () -> alone(form)), machine));
        compare(
            Name.ROWS,
            machine ->
                sweep(
                    FlatLoop.within(
                        form.kernel().at(),
                        () ->
                            forms.passes.spread(
                                forms.passes.rows(
                                    new Rows.Launched(0, form, stage.stage().inputs()),
                                    List.of()))),
                    machine));
      }
      compare(
          Name.ARRAY_PLACEMENT,
          machine -> {
            ChunkHost host =
                new ChunkHost(new ChunkedStage(form, forms.passes), stage, forms, machine, random);
            host.run();
            tried.merge(Name.CHUNKS, Long.signum(host.goodChunks), Integer::sum);
          });
    }

    private Sweep alone(NormalForm form) {
      FlatLoop loop = new FlatLoop(form, stage.stage().inputs());
      Fusion fusion =
          forms.passes.fused(
              new Fusion.Plan(
                  new Member(0, loop, Map.of()),
                  new Steps(loop, false).withoutDeadStores(),
                  List.of()));
      new Tuning(forms.passes.device, true).checkPays(List.of(fusion));
      inPhases += fusion.phase() < fusion.stepCount() ? 1 : 0;
      return forms.passes.spread(fusion.loop);
    }

    private void sweep(Sweep sweep, Machine machine) {
      SweepHost.run(sweep, any -> stage, forms, machine, random);
    }
  }
}

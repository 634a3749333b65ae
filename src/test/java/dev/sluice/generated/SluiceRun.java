package dev.sluice.generated;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.generated.design.Buffer;
import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Job;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Settings;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Runs the jobs of a design through Sluice's public API. */
final class SluiceRun implements AutoCloseable {
  /** It includes the builds that a launch waits for, on a busy machine. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(90);

  final Map<String, Form> forms = new TreeMap<>();

  private final Sluice cl;
  private final Program program;

  SluiceRun(Design design, Fallback fallback) {
    cl = open(design.settings());
    try {
      program =
          EagerForms.of(cl.programText(design.source()), design.settings().eagerChunks())
              .options(design.settings().options())
              .fallback(fallback)
              .build();
    } catch (RuntimeException e) {
      cl.close();
      throw e;
    }
  }

  private static Sluice open(Settings settings) {
    Sluice.Builder builder = Sluice.builder().timeout(LONGEST_WAIT);
    return (settings.checked() ? builder.checked() : builder.unchecked()).open();
  }

  /** Returns the content of the job's buffers after its launches. */
  Map<String, byte[]> results(Job job) {
    Map<String, DeviceBuffer<?>> buffers = new HashMap<>();
    try {
      for (Buffer buffer : job.buffers()) {
        DeviceBuffer<?> made =
            cl.buffer(ElementType.named(buffer.type()).orElseThrow(), buffer.elements());
        buffers.put(buffer.name(), made);
        made.mapForWriting(bytes -> bytes.put(buffer.bytes()));
      }
      launchAll(job.launches(), buffers);
      Map<String, byte[]> results = new HashMap<>();
      buffers.forEach((name, buffer) -> results.put(name, buffer.mapForReading(SluiceRun::copy)));
      return results;
    } finally {
      buffers.values().forEach(DeviceBuffer::close);
    }
  }

  private static byte[] copy(ByteBuffer bytes) {
    byte[] all = new byte[bytes.remaining()];
    bytes.get(all);
    return all;
  }

  private List<? extends Command> commands(Launch launch, Map<String, DeviceBuffer<?>> buffers) {
    List<KernelCall> calls =
        launch.calls().stream()
            .filter(call -> call.kind() != Call.Kind.AUTORUN)
            .map(call -> bound(call, buffers))
            .toList();
    return launch.together() ? List.of(cl.pipeline(calls)) : calls;
  }

  /** Equal launches use the same commands, as a program does that keeps its pipeline. */
  private void launchAll(List<Launch> launches, Map<String, DeviceBuffer<?>> buffers) {
    Map<Launch, List<? extends Command>> kept = new HashMap<>();
    for (Launch launch : launches) {
      List<? extends Command> commands =
          kept.computeIfAbsent(
              new Launch(launch.calls(), 1, launch.together()), once -> commands(once, buffers));
      for (int i = 0; i < launch.times(); i++) {
        commands.stream().map(Command::launch).toList().forEach(Event::await);
        commands.forEach(command -> count(command.explain()));
      }
    }
  }

  /** Before an element has moved, a plan tells only how a stage would start. */
  private void count(Plan plan) {
    for (Plan.Stage stage : plan.stages()) {
      String name = stage.kernel();
      if (plan.channels().stream()
          .anyMatch(
              c -> c.traffic() > 0 && (c.writers().contains(name) || c.readers().contains(name)))) {
        forms.merge(name, Form.of(stage), (old, now) -> now == Form.SERIAL ? old : now);
      }
    }
  }

  private KernelCall bound(Call call, Map<String, DeviceBuffer<?>> buffers) {
    KernelCall bound =
        program
            .kernel(call.kernel())
            .args(
                call.arguments().stream()
                    .map(
                        each ->
                            each instanceof Call.Value value
                                ? number(value)
                                : buffers.get(((Call.Memory) each).buffer()))
                    .toArray());
    bound = call.global().isEmpty() ? bound : bound.over(sizes(call.global()));
    return call.group().isEmpty() ? bound : bound.groupSize(sizes(call.group()));
  }

  private static Object number(Call.Value value) {
    return value.number() instanceof BigInteger whole && !value.type().isFloating()
        ? (Object) whole.longValue()
        : (Object) value.number().doubleValue();
  }

  private static long[] sizes(List<Integer> sizes) {
    return sizes.stream().mapToLong(Integer::longValue).toArray();
  }

  @Override
  public void close() {
    cl.close();
  }
}

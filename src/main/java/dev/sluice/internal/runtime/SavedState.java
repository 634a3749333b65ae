package dev.sluice.internal.runtime;

import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramState;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A copy of all that a command can write: buffers, images, pipes and its programs' variables. */
final class SavedState implements AutoCloseable {
  private final Engine engine;
  private final Set<ProgramState> saved = new HashSet<>();
  private final List<Region> copies = new ArrayList<>();
  private final List<Runnable> restores = new ArrayList<>();

  /** Takes the copy after the commands so far. */
  SavedState(Engine engine, Footprint footprint) {
    this.engine = engine;
    List<Launch> launches = footprint.launches();
    Stream.concat(footprint.written.stream(), launches.stream().flatMap(this::written))
        .distinct()
        .forEach(this::save);
    launches.stream().map(Launch::program).distinct().forEach(program -> save(program.state()));
    launches.stream()
        .filter(launch -> !launch.kernel().streamsPipes)
        .flatMap(launch -> PipeState.in(launch).stream())
        .distinct()
        .forEach(pipe -> restores.add(pipe.saved()));
  }

  private Stream<Region> written(Launch launch) {
    Stream<Region> arguments =
        IntStream.range(0, launch.arguments().size())
            .filter(i -> launch.parameter(i).writes())
            .mapToObj(launch.arguments()::get)
            .filter(Argument.Buffer.class::isInstance)
            .map(argument -> ((Argument.Buffer) argument).region());
    return launch.followsPointers()
        ? Stream.concat(arguments, engine.allocator().pointerTargets().regions().stream())
        : arguments;
  }

  private void save(Region region) {
    Region copy = spare(region.bytes());
    Image image = region.allocation().asImage().orElse(null);
    if (image == null) {
      engine.copies().copy(region, copy);
      restores.add(() -> engine.copies().copy(copy, region));
    } else {
      engine.copies().copy(image, copy, false);
      restores.add(() -> engine.copies().copy(image, copy, true));
    }
  }

  /** Adds the variables of a program, which its autorun kernels may write too. */
  void save(ProgramState variables) {
    if (saved.add(variables)) {
      variables
          .sizes()
          .forEach(
              (name, bytes) -> {
                Region copy = spare(bytes);
                variables.copy(name, copy, false);
                restores.add(() -> variables.copy(name, copy, true));
              });
    }
  }

  private Region spare(long bytes) {
    Region region = engine.allocator().plain(ElementType.UCHAR, bytes);
    copies.add(region);
    return region;
  }

  /** Puts it all back, after the commands so far. */
  void restore() {
    if (!engine.order().isClosed()) {
      restores.forEach(Runnable::run);
    }
  }

  @Override
  public void close() {
    if (!engine.order().isClosed()) {
      copies.forEach(copy -> copy.allocation().close());
    }
  }
}

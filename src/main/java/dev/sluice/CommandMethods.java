package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.error.UsageException;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.Launcher;
import java.util.List;

/** The methods of {@link Sluice} that make commands. */
abstract class CommandMethods extends BufferMethods {
  final Launcher launcher;
  private final CopyCommands copies;

  CommandMethods(Engine engine) {
    super(engine);
    launcher = engine.launcher();
    copies = new CopyCommands(launcher, engine.copies(), engine.transfers(), engine.bufferRules());
  }

  /** Returns a command that runs kernels together, because channels or pipes connect them. */
  @CheckReturnValue
  public Pipeline pipeline(KernelCall... members) {
    return pipeline(List.of(members));
  }

  /** Returns a command that runs kernels together, because channels or pipes connect them. */
  @CheckReturnValue
  public Pipeline pipeline(List<KernelCall> members) {
    members.forEach(this::requireOwn);
    return new Pipeline(launcher, members.stream().map(KernelCall::checked).toList());
  }

  /**
   * Returns a command that launches the given commands in order. This method validates them now.
   */
  @CheckReturnValue
  public Sequence sequence(Command... commands) {
    return sequence(List.of(commands));
  }

  /**
   * Returns a command that launches the given commands in order. This method validates them now.
   */
  @CheckReturnValue
  public Sequence sequence(List<? extends Command> commands) {
    commands.forEach(this::requireOwn);
    return new Sequence(launcher, List.copyOf(commands));
  }

  private void requireOwn(Command command) {
    if (command.launcher != launcher) {
      throw new UsageException("this command belongs to another Sluice");
    }
    command.check();
  }

  /**
   * Returns a command that copies a buffer or slice to another of the same size. The two must not
   * overlap. The source may belong to another {@code Sluice}, and the copy is then ordered with the
   * commands of both.
   */
  @CheckReturnValue
  public <A> Copy copy(DeviceBuffer<A> from, DeviceBuffer<A> to) {
    return copies.of(from, to);
  }

  /** Returns a command that copies a box to another of the same shape. The two may overlap. */
  @CheckReturnValue
  public <A> Copy copy(Box<A> from, Box<A> to) {
    return copies.of(from, to);
  }

  /** Returns a command that sets all pixels of an image from a buffer of exactly the same size. */
  @CheckReturnValue
  public <A> Copy copy(DeviceBuffer<A> from, DeviceImage<A> to) {
    return copies.of(to, from, true);
  }

  /** Returns a command that copies all pixels of an image to a buffer of exactly the same size. */
  @CheckReturnValue
  public <A> Copy copy(DeviceImage<A> from, DeviceBuffer<A> to) {
    return copies.of(from, to, false);
  }

  /**
   * Returns a command that sets every element of a buffer or slice to one value. For vectors, pass
   * either one number or one for each component. Buffers of structs cannot be filled.
   */
  @CheckReturnValue
  public Fill fill(DeviceBuffer<?> buffer, Number... value) {
    Fill fill = new Fill(launcher, engine.copies(), engine.bufferRules(), buffer, value);
    fill.check();
    return fill;
  }

  /**
   * Returns a command that makes the content of a buffer or slice undefined, like that of a {@link
   * #blankBuffer}. Use it after a failure, on a buffer that your next kernel overwrites. Reads of
   * the buffer then no longer throw that failure.
   */
  @CheckReturnValue
  public Discard discard(DeviceBuffer<?> buffer) {
    Discard discard = new Discard(launcher, engine.bufferRules(), buffer.region());
    discard.check();
    return discard;
  }
}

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

  /** Makes a command of kernels that run together, connected by channels or pipes. */
  @CheckReturnValue
  public Pipeline pipeline(KernelCall... members) {
    return pipeline(List.of(members));
  }

  /** Makes a command of kernels that run together, connected by channels or pipes. */
  @CheckReturnValue
  public Pipeline pipeline(List<KernelCall> members) {
    members.forEach(this::requireOwn);
    return new Pipeline(launcher, members.stream().map(KernelCall::checked).toList());
  }

  /** Makes a command of others, which are checked now and launched in their order. */
  @CheckReturnValue
  public Sequence sequence(Command... commands) {
    return sequence(List.of(commands));
  }

  /** Makes a command of others, which are checked now and launched in their order. */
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
   * Makes a command that copies one buffer or slice into another of the same size, which it must
   * not overlap. The source may belong to another {@code Sluice}; the copy then takes its turn on
   * each of the two.
   */
  @CheckReturnValue
  public <A> Copy copy(DeviceBuffer<A> from, DeviceBuffer<A> to) {
    return copies.of(from, to);
  }

  /** Makes a command that copies a box into another of the same shape. The two may overlap. */
  @CheckReturnValue
  public <A> Copy copy(Box<A> from, Box<A> to) {
    return copies.of(from, to);
  }

  /** Makes a command that sets all pixels of an image from a buffer of exactly that size. */
  @CheckReturnValue
  public <A> Copy copy(DeviceBuffer<A> from, DeviceImage<A> to) {
    return copies.of(to, from, true);
  }

  /** Makes a command that copies all pixels of an image into a buffer of exactly that size. */
  @CheckReturnValue
  public <A> Copy copy(DeviceImage<A> from, DeviceBuffer<A> to) {
    return copies.of(from, to, false);
  }

  /**
   * Makes a command that sets every element of a buffer or slice: to one number, or for vectors to
   * one number for each component. It does not take structs.
   */
  @CheckReturnValue
  public Fill fill(DeviceBuffer<?> buffer, Number... value) {
    Fill fill = new Fill(launcher, engine.copies(), engine.bufferRules(), buffer, value);
    fill.check();
    return fill;
  }

  /**
   * Makes a command after which a buffer or slice has any content, as a {@link #blankBuffer} has.
   * Elements that a failure has spoiled are then usable again. It suits a buffer that the next
   * kernels write anew.
   */
  @CheckReturnValue
  public Discard discard(DeviceBuffer<?> buffer) {
    Discard discard = new Discard(launcher, engine.bufferRules(), buffer.region());
    discard.check();
    return discard;
  }
}

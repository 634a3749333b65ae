package dev.sluice.internal.compiler.ir.interpreter;

import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Storage;
import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.List;

/** What lies outside the code that an {@link Interpreter} runs. */
public interface Environment {
  /** Returns the bits of an input, lane by lane. */
  long[] input(Input input);

  /**
   * Returns the bytes of some storage that is no array. They start at an address of any alignment
   * that is asked for.
   */
  ByteBuffer memory(Storage storage);

  /** Returns the elements that a channel holds. It has room for any number. */
  Deque<byte[]> channel(Variable channel, List<Long> indexes);

  /** Takes the fields of a report of a bad access. */
  void report(List<Long> fields);
}

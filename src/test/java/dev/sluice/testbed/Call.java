package dev.sluice.testbed;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import org.jocl.CL;
import org.jocl.NativePointerObject;
import org.jocl.Pointer;

/** One call of an OpenCL function, with the arguments in the order of the specification. */
record Call(Method method, Object[] arguments) {
  String name() {
    return method.getName();
  }

  @SuppressWarnings("unchecked")
  <T> T get(int index) {
    return (T) arguments[index < 0 ? arguments.length + index : index];
  }

  long number(int index) {
    return this.<Number>get(index).longValue();
  }

  Call with(int index, Object value) {
    Object[] changed = arguments.clone();
    changed[index < 0 ? arguments.length + index : index] = value;
    return new Call(method, changed);
  }

  /** Passes it on to the driver below. */
  Object proceed() {
    try {
      return method.invoke(null, arguments);
    } catch (IllegalAccessException | InvocationTargetException e) {
      throw new IllegalStateException(name(), e);
    }
  }

  /** Returns the result of a call that fails with this code. */
  Object refuse(int code) {
    if (method.getReturnType() == int.class) {
      return code;
    }
    this.<int[]>get(-1)[0] = code;
    return null;
  }

  /** The question of a {@code clGet...Info} call. */
  int question() {
    return get(-4);
  }

  int answer(String text) {
    return answer((text + "\0").getBytes(StandardCharsets.UTF_8));
  }

  int answer(long number) {
    return answer(ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(number).array());
  }

  private int answer(byte[] bytes) {
    if (get(-1) != null) {
      this.<long[]>get(-1)[0] = bytes.length;
    }
    Buffer target = memory(-2);
    ByteBuffer source = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    if (target instanceof ByteBuffer out) {
      out.put(0, bytes);
    } else if (target instanceof IntBuffer out) {
      out.put(0, source.getInt());
    } else if (target instanceof LongBuffer out) {
      out.put(0, source.getLong());
    }
    return CL.CL_SUCCESS;
  }

  /** Returns the text that the driver below answers. */
  String text() {
    byte[] text = new byte[1 << 14];
    with(-3, (long) text.length).with(-2, Pointer.to(text)).with(-1, null).proceed();
    return new String(text, StandardCharsets.UTF_8).trim();
  }

  /** Returns the Java memory behind a pointer argument, or null. */
  Buffer memory(int index) {
    try {
      Field buffer = NativePointerObject.class.getDeclaredField("buffer");
      buffer.setAccessible(true);
      return get(index) == null ? null : (Buffer) buffer.get(get(index));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the call with a copy of the bytes that a pointer argument leads to now. */
  Call withCopyOf(int index) {
    if (!(memory(index) instanceof ByteBuffer bytes)) {
      return this;
    }
    byte[] copy = new byte[bytes.capacity()];
    bytes.get(0, copy);
    return with(index, Pointer.to(copy));
  }
}

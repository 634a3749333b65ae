package dev.sluice.stream;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.function.Consumer;

/** Where a stream's results go, chunk by chunk in order. */
abstract class Output<B> {
  /** The elements that have arrived. */
  long count;

  /** Downloads a result from any thread, and returns what delivers it in its turn. */
  abstract Runnable fetch(DeviceBuffer<B> result);

  /** Downloads and delivers a result whose turn has come. */
  void take(DeviceBuffer<B> result) {
    fetch(result).run();
  }

  static <B> Output<B> to(Consumer<? super B> sink) {
    return new Output<>() {
      @Override
      Runnable fetch(DeviceBuffer<B> result) {
        B array = result.read();
        return () -> {
          count += result.size();
          sink.accept(array);
        };
      }
    };
  }

  static <B> Output<B> into(ElementType<B> type, B target) {
    int room = Input.elements(type, target);
    return new Output<>() {
      @Override
      Runnable fetch(DeviceBuffer<B> result) {
        B array = result.read();
        return () -> System.arraycopy(array, 0, target, claim(result), Array.getLength(array));
      }

      @Override
      void take(DeviceBuffer<B> result) {
        result.read(0, target, claim(result), (int) result.size());
      }

      private int claim(DeviceBuffer<B> result) {
        if (count + result.size() > room) {
          throw new UsageException(
              "the stream gives more than the "
                  + room
                  + " "
                  + type
                  + " that its target array holds");
        }
        count += result.size();
        return (int) (count - result.size()) * type.width();
      }
    };
  }

  static <B> Output<B> into(FileChannel file) {
    return new Output<>() {
      @Override
      Runnable fetch(DeviceBuffer<B> result) {
        ByteBuffer bytes =
            ByteBuffer.allocate((int) result.size() * result.type().bytes())
                .order(ByteOrder.nativeOrder());
        result.read(0, bytes.duplicate().order(bytes.order()));
        return () -> {
          count += result.size();
          try {
            while (bytes.hasRemaining()) {
              file.write(bytes);
            }
          } catch (IOException e) {
            throw new SluiceException("cannot write the stream's file: " + e, e);
          }
        };
      }
    };
  }
}

package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.sluice.stream.ChunkStream;
import dev.sluice.type.Fallback;
import java.lang.annotation.Annotation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Flow;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.example.unicast.AsyncIterablePublisher;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.reactivestreams.tck.flow.FlowSubscriberBlackboxVerification;
import org.testng.SkipException;
import org.testng.annotations.AfterClass;
import org.testng.annotations.BeforeClass;
import org.testng.annotations.BeforeMethod;
import org.testng.annotations.Test;

/** The Reactive Streams TCK. It is written for TestNG, so each of its tests is called from here. */
@Needs(Need.ONE_DRIVER)
class FlowRulesTest {
  private static final long SIGNAL_MILLIS = 20_000;
  private static final long SILENCE_MILLIS = 20;
  private static final long RELEASE_MILLIS = 1_500;

  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).open();

  /** What the latest rule has left. */
  private final List<Runnable> cleanUps = new ArrayList<>();

  @AfterEach
  void close() {
    cl.close();
  }

  @TestFactory
  Stream<DynamicTest> theEndOfAChannelPublishes() {
    String source =
        """
        channel int out __attribute__((io("out")));
        kernel void count(long n) { for (long i = 0; i < n; i++) write_channel_intel(out, (int)i); }
        """;
    LongFunction<Pipe<int[]>> counting =
        n -> {
          Program program = serial(source);
          cleanUps.add(program::close);
          Pipe<int[]> out = program.io("out", INT, 4);
          program.kernel("count").args(n).launch();
          return out;
        };
    return publisherRules(Long.MAX_VALUE - 1, n -> counting.apply(n).publisher(1), this::closed);
  }

  @TestFactory
  Stream<DynamicTest> aPipeBetweenKernelsPublishes() {
    KernelCall put =
        cl.programText(
                "kernel void put(write_only pipe int p, int n) {"
                    + " for (int i = 0; i < n; i++) write_pipe(p, &i); }")
            .build()
            .kernel("put");
    return publisherRules(
        1024,
        n -> {
          Pipe<int[]> pipe = cl.pipe(INT, 1024);
          cleanUps.add(pipe::close);
          put.args(pipe, (int) n).launch();
          return pipe.publisher(1);
        },
        this::closed);
  }

  @TestFactory
  Stream<DynamicTest> aChunkStreamPublishes() {
    ChunkStream<int[], int[]> copies =
        ChunkStream.of(INT, INT)
            .chunkSize(1)
            .on(cl, chunk -> cl.copy(chunk.input(), chunk.output()).launch());
    return publisherRules(
        Long.MAX_VALUE - 1,
        n ->
            copies.publish(
                FlowAdapters.toFlowPublisher(
                    new AsyncIterablePublisher<int[]>(
                        () -> LongStream.range(0, n).mapToObj(i -> new int[] {(int) i}).iterator(),
                        ForkJoinPool.commonPool()))),
        () -> {
          SubmissionPublisher<int[]> broken = new SubmissionPublisher<>();
          broken.closeExceptionally(new IllegalStateException("the source is broken"));
          return copies.publish(broken);
        });
  }

  @TestFactory
  Stream<DynamicTest> theEndOfAChannelSubscribes() {
    return subscriberRules(
        () -> {
          Program program =
              serial(
                  """
                  channel int in __attribute__((io("in")));
                  kernel void drop(void) { for (;;) read_channel_intel(in); }
                  """);
          cleanUps.add(program::close);
          Pipe<int[]> in = program.io("in", INT, 4);
          program.kernel("drop").launch();
          return in;
        });
  }

  @TestFactory
  Stream<DynamicTest> aPipeSubscribes() {
    return subscriberRules(() -> cl.pipe(INT, 1024));
  }

  /** Builds no kernel for each launch. */
  private Program serial(String source) {
    return cl.programText(Driver.CHANNELS + source).exactDepth().build();
  }

  private Flow.Publisher<int[]> closed() {
    Pipe<int[]> pipe = cl.pipe(INT, 1);
    pipe.close();
    return pipe.publisher(1);
  }

  private static TestEnvironment environment() {
    return new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, SILENCE_MILLIS);
  }

  private Stream<DynamicTest> publisherRules(
      long most,
      LongFunction<Flow.Publisher<int[]>> publishers,
      Supplier<Flow.Publisher<int[]>> failed) {
    return rules(
        new FlowPublisherVerification<int[]>(environment(), RELEASE_MILLIS) {
          @Override
          public Flow.Publisher<int[]> createFlowPublisher(long elements) {
            return publishers.apply(elements);
          }

          @Override
          public Flow.Publisher<int[]> createFailedFlowPublisher() {
            return failed.get();
          }

          @Override
          public long maxElementsFromPublisher() {
            return most;
          }
        });
  }

  private Stream<DynamicTest> subscriberRules(Supplier<Pipe<int[]>> pipes) {
    return rules(
        new FlowSubscriberBlackboxVerification<int[]>(environment()) {
          @Override
          public Flow.Subscriber<int[]> createFlowSubscriber() {
            return pipes.get().subscriber();
          }

          @Override
          public int[] createElement(int element) {
            return new int[] {element};
          }
        });
  }

  /**
   * Leaves out the rules that the TCK cannot test, and its optional ones for several subscribers
   * that all get the same elements.
   */
  private Stream<DynamicTest> rules(Object suite) {
    return annotated(suite, Test.class).stream()
        .filter(rule -> !rule.getName().matches("(untested_|optional_spec111).*"))
        .map(rule -> dynamicTest(rule.getName(), () -> check(suite, rule)));
  }

  private void check(Object suite, Method rule) throws Throwable {
    try {
      for (Method step :
          Stream.of(
                  annotated(suite, BeforeClass.class),
                  annotated(suite, BeforeMethod.class),
                  List.of(rule),
                  annotated(suite, AfterClass.class))
              .flatMap(List::stream)
              .toList()) {
        step.invoke(suite);
      }
    } catch (InvocationTargetException e) {
      Assumptions.assumeFalse(e.getCause() instanceof SkipException, e.getCause()::getMessage);
      throw e.getCause();
    } finally {
      cleanUps.forEach(Runnable::run);
      cleanUps.clear();
    }
  }

  private static List<Method> annotated(Object suite, Class<? extends Annotation> annotation) {
    return Stream.of(suite.getClass().getMethods())
        .filter(method -> method.isAnnotationPresent(annotation))
        .sorted(Comparator.comparing(Method::getName))
        .toList();
  }
}

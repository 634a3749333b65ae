package dev.sluice.junit;

import dev.sluice.Sluice;
import dev.sluice.error.NoDeviceException;
import dev.sluice.type.DeviceInfo;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;

/** Makes the runs of a test that has {@link OnEachDevice}. */
final class DeviceRuns implements TestTemplateInvocationContextProvider {
  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return AnnotationSupport.isAnnotated(context.getTestMethod(), OnEachDevice.class);
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    OnEachDevice asked =
        AnnotationSupport.findAnnotation(context.getTestMethod(), OnEachDevice.class).orElseThrow();
    Sluice.Builder builder =
        (asked.debug()
                ? Sluice.builder().debug()
                : asked.checked() ? Sluice.builder() : Sluice.builder().unchecked())
            .timeout(Duration.ofSeconds(asked.timeoutSeconds()));
    return devices(asked.value()).stream()
        .flatMap(
            device ->
                Stream.of(asked.fallbacks())
                    .map(
                        fallback ->
                            new Run(
                                device + ", fallback " + fallback,
                                builder.device(device).fallback(fallback))));
  }

  private static List<DeviceInfo> devices(String wanted) {
    List<DeviceInfo> allowed = Sluice.selectedDevices();
    try {
      return wanted.isEmpty() ? allowed : Sluice.devices(wanted);
    } catch (NoDeviceException e) {
      org.junit.jupiter.api.Assumptions.assumeTrue(false, e.getMessage());
      throw e;
    }
  }

  /** One run, whose device is opened when it is first asked for. */
  static final class Run
      implements TestTemplateInvocationContext, ParameterResolver, AfterEachCallback {
    private final String name;
    private final Sluice.Builder builder;
    private @Nullable Sluice cl;

    Run(String name, Sluice.Builder builder) {
      this.name = name;
      this.builder = builder;
    }

    @Override
    public String getDisplayName(int index) {
      return name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(this);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Sluice.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      cl = cl != null ? cl : builder.open();
      return cl;
    }

    @Override
    public void afterEach(ExtensionContext context) {
      if (cl != null) {
        cl.close();
        List<RuntimeException> unseen = cl.unreportedFailures();
        if (!unseen.isEmpty()) {
          AssertionError failure =
              new AssertionError(
                  "a command has failed, and the test has not noticed: "
                      + unseen.get(0).getMessage(),
                  unseen.get(0));
          unseen.stream().skip(1).forEach(failure::addSuppressed);
          throw failure;
        }
      }
    }
  }
}

package dev.sluice;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Runs a test, or all of a class, on each driver that meets these needs. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Tag("driver")
@ExtendWith(Needs.Condition.class)
public @interface Needs {
  Need[] value();

  /** Skips a test at the first need that the driver does not meet. */
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      return AnnotationSupport.findAnnotation(context.getElement(), Needs.class).stream()
          .flatMap(needs -> Stream.of(needs.value()))
          .filter(need -> !need.isMet())
          .findFirst()
          .map(need -> ConditionEvaluationResult.disabled("the driver lacks " + need))
          .orElse(ConditionEvaluationResult.enabled("the driver has what it needs"));
    }
  }
}

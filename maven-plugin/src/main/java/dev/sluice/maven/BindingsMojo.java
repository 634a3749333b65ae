package dev.sluice.maven;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.SluiceException;
import dev.sluice.internal.bindings.Bindings;
import dev.sluice.type.Diagnostic;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.MavenProject;
import org.jspecify.annotations.Nullable;

/**
 * Checks the project's kernels, and generates a Java class with typed methods for each program. It
 * needs no device.
 */
@Mojo(name = "bindings", defaultPhase = LifecyclePhase.GENERATE_SOURCES, threadSafe = true)
public final class BindingsMojo extends AbstractMojo {
  @Parameter(defaultValue = "${project}", readonly = true, required = true)
  private @Nullable MavenProject project;

  /** The folder with the .cl files. It must be among the project's resources. */
  @Parameter(defaultValue = "${project.basedir}/src/main/resources/kernels")
  private @Nullable File kernelDirectory;

  /** The folder for the generated Java sources. */
  @Parameter(defaultValue = "${project.build.directory}/generated-sources/sluice")
  private @Nullable File outputDirectory;

  /** The package of the generated classes. The default is the project's group plus ".kernels". */
  @Parameter private @Nullable String packageName;

  /** Macros for the kernels. The generated classes build with them too. An empty value means 1. */
  @Parameter private Map<String, @Nullable String> defines = Map.of();

  /** Globs for the files to skip, relative to the kernels' folder. */
  @Parameter private List<String> excludes = List.of();

  /** Creates the goal. Maven calls this constructor. */
  public BindingsMojo() {}

  @Override
  public void execute() throws MojoExecutionException, MojoFailureException {
    MavenProject own = requireNonNull(project);
    Path kernels = requireNonNull(kernelDirectory).toPath();
    Path output = requireNonNull(outputDirectory).toPath();
    if (own.getPackaging().equals("pom") && !Files.exists(kernels)) {
      return;
    }
    Map<String, String> macros = new LinkedHashMap<>();
    defines.forEach((name, value) -> macros.put(name, value == null ? "1" : value));
    List<Diagnostic> found;
    try {
      found =
          Bindings.generate(
              kernels,
              excludes,
              macros,
              packageName == null ? Bindings.packageOf(own.getGroupId()) : packageName,
              output);
    } catch (SluiceException e) {
      throw new MojoFailureException(e.getMessage(), e);
    } catch (IOException e) {
      throw new MojoExecutionException("cannot write the bindings: " + e, e);
    }
    List<String> errors = new ArrayList<>();
    for (Diagnostic finding : found) {
      if (finding.severity() == Diagnostic.Severity.ERROR) {
        errors.add(finding.toString());
      } else {
        getLog().warn(finding.toString());
      }
    }
    if (!errors.isEmpty()) {
      throw new MojoFailureException(
          "the kernels have mistakes:\n" + String.join("\n", errors) + "\n");
    }
    own.addCompileSourceRoot(output.toString());
  }
}

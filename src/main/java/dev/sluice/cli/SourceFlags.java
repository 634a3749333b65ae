package dev.sluice.cli;

import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.stage.Joins;
import dev.sluice.internal.lowering.Options;
import dev.sluice.type.Fallback;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The flags that say how to build. */
final class SourceFlags {

  @Option(names = "-D", paramLabel = "N=V", description = "Defines a macro.")
  List<String> defines = new ArrayList<>();

  @Option(
      names = "-I",
      paramLabel = "DIR",
      description = "Adds a folder in which to search for included files.")
  List<Path> includes = new ArrayList<>();

  @Option(
      names = "--options",
      paramLabel = "TEXT",
      parameterConsumer = AnyText.class,
      description = "Options for the driver's compiler.")
  String flags = "";

  @Option(
      names = "--grid-barriers",
      description = "Makes each barrier with a global fence synchronise all work-groups.")
  boolean gridBarriers;

  @Option(
      names = "--join",
      paramLabel = "WRITTEN=READ",
      description = "Connects an io channel that a kernel writes to one that a kernel reads.")
  List<String> joins = new ArrayList<>();

  /** Takes the next word as the options, even if it looks like one of the command's own. */
  static final class AnyText implements CommandLine.IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete")
    public void consumeParameters(
        Stack<String> words,
        CommandLine.Model.ArgSpec option,
        CommandLine.Model.CommandSpec command) {
      if (words.isEmpty()) {
        throw new CommandLine.ParameterException(command.commandLine(), "--options needs a text");
      }
      option.setValue(words.pop());
    }
  }

  static Path readable(Path file) {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw new WrongUsage("cannot read the file " + file);
    }
    return file;
  }

  /** Returns the last of a program's files, and has the others read before it. */
  Path mainOf(List<Path> files) {
    files.forEach(SourceFlags::readable);
    if (files.size() > 1 && files.stream().anyMatch(SourceFlags::isBinary)) {
      throw new WrongUsage("a binary must be the only file");
    }
    for (Path file : files.subList(0, files.size() - 1)) {
      flags += " -include " + file.toString().replaceAll("[\"' ]", "\\\\$0");
    }
    return files.get(files.size() - 1);
  }

  static boolean isBinary(Path file) {
    return file.toString().matches(".*\\.(aocx|bin|xclbin)");
  }

  Options options(Fallback fallback) {
    try {
      Options options = Options.of(fallback).withFlags(flags).withGridBarriers(gridBarriers);
      for (String define : defines) {
        options = options.withDefine(define);
      }
      for (Path folder : includes) {
        options = options.withInclude(folder);
      }
      for (String join : joins) {
        String[] ends = Data.split("--join", join);
        options = options.withJoin(new Joins.Join(ends[0], ends[1]));
      }
      return options;
    } catch (UsageException e) {
      throw new WrongUsage(String.valueOf(e.getMessage()));
    }
  }

  ProgramBuilder builder(Sluice cl, Path file) {
    Options options = options(Fallback.AUTO);
    ProgramBuilder builder =
        (isBinary(file) ? cl.programBinary(file) : cl.program(file)).options(flags);
    for (Map.Entry<String, String> define : options.defines().entrySet()) {
      builder = builder.define(define.getKey(), define.getValue());
    }
    for (Path folder : options.includes()) {
      builder = builder.include(folder);
    }
    for (Joins.Join join : options.joins()) {
      builder = builder.join(join.written(), join.read());
    }
    return gridBarriers ? builder.gridBarriers() : builder;
  }
}

/** The words of OpenCL C that need no tree: its operators, address spaces and optional features. */
@NullMarked
package dev.sluice.internal.compiler.language;

import org.jspecify.annotations.NullMarked;

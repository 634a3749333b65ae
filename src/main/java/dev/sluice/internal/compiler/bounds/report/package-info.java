/** What kernels can be asked to report to the host, and how that reads. */
@NullMarked
package dev.sluice.internal.compiler.bounds.report;

import org.jspecify.annotations.NullMarked;

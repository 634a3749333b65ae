/** What people can see of commands: profiles, traces, counts and the lines that launched them. */
@NullMarked
package dev.sluice.internal.order.trace;

import org.jspecify.annotations.NullMarked;

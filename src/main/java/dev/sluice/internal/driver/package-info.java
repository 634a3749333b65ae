/**
 * The only caller of JOCL and JNA: checked calls, capabilities and named driver faults. May use
 * {@code type} and {@code error}.
 */
@NullMarked
package dev.sluice.internal.driver;

import org.jspecify.annotations.NullMarked;

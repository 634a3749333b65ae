/** A user's Spark job, which scripts/check-spark.sh submits. */
@NullMarked
package example;

import org.jspecify.annotations.NullMarked;

package dev.sluice.generated;

import dev.sluice.type.Plan;

/** The way in which a stage ran. */
enum Form {
  SERIAL,
  FUSED_LOOP,
  ROWS,
  WORK_GROUPS,
  CHUNKS;

  /** The API tells the parallel forms apart only in the words of its reason. */
  static Form of(Plan.Stage stage) {
    if (stage.form() != Plan.Form.PARALLEL) {
      return SERIAL;
    }
    if (stage.reason().contains("its outer loop")) {
      return ROWS;
    }
    return stage.reason().contains("in chunks")
        ? CHUNKS
        : stage.reason().contains("work-groups") ? WORK_GROUPS : FUSED_LOOP;
  }
}

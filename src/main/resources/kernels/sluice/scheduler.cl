// Takes resumable stages in turn, inside one work-item. The host reads and writes these structs.

// A channel. head and tail count the elements read and written; base is its place in the arena.
typedef struct {
  ulong head, tail, capacity, mask, base, highest;
} sluice_ring;

// A launch of a stage, or one compute unit of an autorun kernel.
typedef struct {
  ulong kind;                // which stage function it runs
  ulong state, ring;         // where it stopped, and the ring that it waits for
  ulong empty_stalls, full_stalls;
  ulong wrote;               // set when a polling stage writes global memory
  ulong item, items;         // the current work-item of the group, and how many there are
  ulong states, frames, frame_bytes, group_frame;  // places in the arena
  ulong compute_id[3];
  sluice_item place;
#if TRACED
  ulong cycles;              // those that it has spent since its last entry in the log
  ulong ahead;               // in lock-step, the sweeps until its next turn
#endif
} sluice_stage;

// What a stage function and the scheduler tell each other.
typedef struct {
  long fuel;
  uint ring, wrote;
#if TRACED
  global ulong *log;         // null if nothing is logged
  uint logged, room, in_step, missed;
  ulong cycles;
#endif
} sluice_turn;

#if TRACED
// Follows the stages, and its entries follow it. In lock-step, a sweep over the stages is one cycle.
typedef struct {
  ulong room, logged, in_step;
} sluice_log;

void sluice_log_call(sluice_turn *turn, uint ring, uint kind) {
  if (turn->log) turn->log[turn->logged++] = turn->cycles << LOG_CYCLES_SHIFT | ring << LOG_RING_SHIFT | kind;
  turn->cycles = 0;
  turn->missed |= kind & LOG_MISSED;
}
#endif

bool sluice_can_run(global const sluice_stage *stage, global const sluice_ring *rings) {
  uint reason = stage->state & 15;
  if (reason == SLUICE_EMPTY) return rings[stage->ring].tail != rings[stage->ring].head;
  if (reason == SLUICE_FULL) return rings[stage->ring].tail - rings[stage->ring].head < rings[stage->ring].capacity;
  return reason != SLUICE_ENDED && reason != SLUICE_BAD_INDEX;
}

void sluice_go_to_item(global sluice_stage *stage, uint item) {
  stage->state = SLUICE_ITERATION;
  stage->item = item;
  for (int d = 0; d < 3; d++) {
    uint size = stage->place.local_size[d];
    stage->place.local_id[d] = item % size;
    item /= size;
  }
}

// Intel's order: group by group, and within a group by local id with x fastest.
void sluice_next_item(global sluice_stage *stage, global uint *states) {
  uint items = stage->items;
  for (uint step = 1, item = stage->item; step <= items; step++) {
    item = item + 1 == items ? 0 : item + 1;
    if ((states[item] & 15) != SLUICE_BARRIER && (states[item] & 15) != SLUICE_ENDED) {
      sluice_go_to_item(stage, item);
      return;
    }
  }
  // Intel's CPU runtime makes wrong vectors of a loop that finds the first one by counting down.
  uint first = 0;
  while (first < items && (states[first] & 15) != SLUICE_BARRIER) first++;
  for (uint item = first; item < items; item++) {
    if ((states[item] & 15) == SLUICE_BARRIER) states[item] += SLUICE_ITERATION - SLUICE_BARRIER;
  }
  for (int d = 0; d < 3 && first == items; d++) {
    if (++stage->place.group[d] * stage->place.local_size[d] < stage->place.global_size[d]) {
      for (uint item = 0; item < items; item++) states[item] = SLUICE_START;
      first = 0;
    } else {
      stage->place.group[d] = 0;
    }
  }
  if (first < items) sluice_go_to_item(stage, first);
  else stage->state = SLUICE_ENDED;
}

// Notes where a work-item stopped. Returns whether another one of the stage can go on at once.
bool sluice_stopped(global sluice_stage *stage, global uint *states, uint state, sluice_turn *turn) {
  uint reason = state & 15;
  states[stage->item] = state;
  stage->state = state;
  stage->ring = turn->ring;
  stage->wrote |= turn->wrote;
  turn->fuel -= 8;
  if (reason == SLUICE_EMPTY) stage->empty_stalls++;
  if (reason == SLUICE_FULL) stage->full_stalls++;
#if TRACED
  if (reason == SLUICE_POLL && turn->in_step && stage->ahead == 0) return turn->fuel > 0;
#endif
  if (reason != SLUICE_ITERATION && reason != SLUICE_BARRIER && reason != SLUICE_ENDED) return false;
  sluice_next_item(stage, states);
  return stage->state != SLUICE_ENDED && turn->fuel > 0;
}

// Runs the stages that follow the rings in rounds, until the fuel is spent or none can run.
// The program's own stage functions take the place of sluice_dispatch.
kernel void sluice_run(global ulong *control, global char *arena, uint ring_count, uint listed, long fuel, long turn_fuel) {
  global sluice_ring *rings = (global sluice_ring *)control;
  global sluice_stage *stages = (global sluice_stage *)(rings + ring_count);
#if TRACED
  global sluice_log *log = (global sluice_log *)(stages + listed);
#endif
  for (bool ran = true; ran && fuel > 0;) {
    ran = false;
#if TRACED
    // A sweep that begins should end, or the first stages would gain a cycle on the others.
    if (log->logged > log->room / 2) return;
#endif
    for (uint i = 0; i < listed; i++) {
      global sluice_stage *stage = stages + i;
#if TRACED
      if (stage->ahead > 1) {
        stage->ahead--;
        fuel--;
        ran = true;
        continue;
      }
      stage->ahead = 0;
#endif
      if (!sluice_can_run(stage, rings)) continue;
      global uint *states = (global uint *)(arena + stage->states);
      sluice_turn turn = {turn_fuel, 0, 0};
#if TRACED
      uint before = log->logged;
      turn.room = UINT_MAX;
      turn.in_step = log->in_step;
      turn.cycles = stage->cycles;
      if (log->room > 0) {
        if (before + LOG_MARGIN > log->room) return;
        turn.log = (global ulong *)(log + 1);
        turn.log[before] = i << LOG_RING_SHIFT | LOG_TURN;
        turn.logged = before + 1;
        turn.room = log->room;
      }
#endif
      uint state;
      do {
        state = sluice_dispatch(states[stage->item] >> 4, arena + stage->frames + stage->item * stage->frame_bytes,
                                arena + stage->group_frame, stage, rings, arena, &turn);
      } while (sluice_stopped(stage, states, state, &turn));
#if TRACED
      stage->cycles = turn.cycles;
      if (turn.logged > before + 1) log->logged = turn.logged;
#endif
      // The host hears of an end at once.
      fuel = stage->state == SLUICE_ENDED ? 0 : fuel - (turn_fuel - turn.fuel);
      ran = true;
    }
  }
}

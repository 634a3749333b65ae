// Makes scan.cl store the key and the total of each run, at the run's last element.
#define VALUE(at) sluice_run(STARTS_RUN(at), ELEMENT(at))
#define OUTPUTS ulong room, global K *run_keys, global OUT *run_values
#define RESULT(before, after) (after)
#define STORE(at, run)                                                       \
  if (((at) + 1 == count || STARTS_RUN((at) + 1)) && (run).starts <= room) { \
    run_keys[(run).starts - 1] = keys[at];                                   \
    run_values[(run).starts - 1] = (run).value;                              \
  }

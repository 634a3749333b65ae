// With these macros a design runs in one work-item, kernel after kernel, and each channel is an array.
// Every kernel becomes a function with a first parameter 'machine'.
#define MOST_ITEMS 64
#define MOST_FAILED_POLLS 10000000

// The host reads the first word. Any bit in it means that the program is no valid test.
typedef struct {
  uint faults, stopped, failed_polls, item;
  uint local_id[3], local_size[3], group_id[3], groups[3];
} Machine;
enum { STARVED = 1, OVERFLOWED = 2, OUT_OF_ROOM = 4 };

#define CHANNEL_OF(Element, capacity) struct { uint read, written; Element slots[capacity]; }
#define CAPACITY(c) (sizeof((c).slots) / sizeof((c).slots[0]))
#define IS_EMPTY(c) ((c).read == (c).written)
#define EMPTY(all, first) for (uint i = 0; i < sizeof(all) / sizeof(first); i++) (&first)[i].read = (&first)[i].written = 0
#define NEXT(c) (c).slots[(c).read++ % CAPACITY(c)]

#define read_channel_intel(c) (machine->faults |= IS_EMPTY(c) ? STARVED : 0, (c).written += IS_EMPTY(c), NEXT(c))
#define read_or_stop(c) ({ if (IS_EMPTY(c)) { machine->stopped = 1; return; } NEXT(c); })
#define read_channel_nb_intel(c, arrived) \
  ((*(arrived) = !IS_EMPTY(c) || ++machine->failed_polls > MOST_FAILED_POLLS) ? read_channel_intel(c) : (c).slots[0])
#define write_channel_intel(c, ...) ({ \
    (c).slots[(c).written % CAPACITY(c)] = (__VA_ARGS__); \
    machine->faults |= ++(c).written - (c).read > CAPACITY(c) ? OVERFLOWED : 0; })
#define write_channel_nb_intel(c, ...) (write_channel_intel(c, __VA_ARGS__), true)

// Work-items take turns in each block that is marked, with x fastest, so a barrier has nothing to do.
bool enter_item(global Machine *machine) {
  machine->local_id[0] = machine->item % machine->local_size[0];
  machine->local_id[1] = machine->item / machine->local_size[0] % machine->local_size[1];
  machine->local_id[2] = machine->item / machine->local_size[0] / machine->local_size[1];
  return machine->local_id[2] < machine->local_size[2];
}

void set_range(global Machine *machine, uint3 groups, uint3 size) {
  machine->groups[0] = groups.x, machine->groups[1] = groups.y, machine->groups[2] = groups.z;
  machine->local_size[0] = size.x, machine->local_size[1] = size.y, machine->local_size[2] = size.z;
}

#define EACH_ITEM for (machine->item = 0; enter_item(machine); machine->item++)
#define ALONG(d) for (machine->group_id[d] = 0; machine->group_id[d] < machine->groups[d]; machine->group_id[d]++)
#define EACH_GROUP ALONG(2) ALONG(1) ALONG(0)
#define UNTIL_STOPPED for (machine->stopped = 0; !machine->stopped;)

void run_all(global Machine *machine, global char *memory);
kernel void run(global Machine *machine, global char *memory) { run_all(machine, memory); }

#undef get_local_id
#undef get_local_size
#undef get_group_id
#undef get_global_id
#undef barrier
#undef mem_fence
#define get_local_id(d) ((size_t)machine->local_id[d])
#define get_local_size(d) ((size_t)machine->local_size[d])
#define get_group_id(d) ((size_t)machine->group_id[d])
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_compute_id(d) get_group_id(d)
#define barrier(flags)
#define mem_fence(flags)
#define local
#define __fpga_reg(value) (value)
#define autorun
#define max_global_work_dim(...)
#define num_compute_units(...)
#define reqd_work_group_size(...)

// A work-group takes a tile of GROUP * ITEMS elements.
// No group waits for another. On a CPU, a group is one work-item.
#define GROUP (SIDE * SIDE)
#define TILE (GROUP * ITEMS)
#define ME ((uint)get_local_id(0))
#define FIRST ((ulong)get_group_id(0) * TILE)
#define TILED __attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void

uint tile_size(ulong count) { return (uint)min(count - FIRST, (ulong)TILE); }

// In a kernel whose groups take tile after tile: this work-item's first index in each whole tile, and its indexes after those.
#define IN_WHOLE_TILES(at) for (ulong at = FIRST + ME; at - ME + TILE <= count; at += (ulong)get_num_groups(0) * TILE)
#define IN_THE_REST(at) for (ulong at = count / TILE * TILE + get_global_id(0); at < count; at += get_global_size(0))

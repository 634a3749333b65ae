/** A point with a <weight> & more. */
typedef struct { float3 position; ushort max_weight; } point_t;

#include "client/codeobj/reader/implicit.h"

/* The printf and hostcall buffers share a slot. */
static const struct implicit_argument before_v5[] = {
	{ "hidden_global_offset_x", 0, 8 },    { "hidden_global_offset_y", 8, 8 },
	{ "hidden_global_offset_z", 16, 8 },   { "hidden_printf_buffer", 24, 8 },
	{ "hidden_hostcall_buffer", 24, 8 },   { "hidden_default_queue", 32, 8 },
	{ "hidden_completion_action", 40, 8 }, { "hidden_multigrid_sync_arg", 48, 8 },
};

static const struct implicit_argument from_v5[] = {
	{ "hidden_block_count_x", 0, 4 },
	{ "hidden_block_count_y", 4, 4 },
	{ "hidden_block_count_z", 8, 4 },
	{ "hidden_group_size_x", 12, 2 },
	{ "hidden_group_size_y", 14, 2 },
	{ "hidden_group_size_z", 16, 2 },
	{ "hidden_remainder_x", 18, 2 },
	{ "hidden_remainder_y", 20, 2 },
	{ "hidden_remainder_z", 22, 2 },
	{ "hidden_global_offset_x", 40, 8 },
	{ "hidden_global_offset_y", 48, 8 },
	{ "hidden_global_offset_z", 56, 8 },
	{ "hidden_grid_dims", 64, 2 },
	{ "hidden_printf_buffer", 72, 8 },
	{ "hidden_hostcall_buffer", 80, 8 },
	{ "hidden_multigrid_sync_arg", 88, 8 },
	{ "hidden_heap_v1", 96, 8 },
	{ "hidden_default_queue", 104, 8 },
	{ "hidden_completion_action", 112, 8 },
	{ "hidden_dynamic_lds_size", 120, 4 },
	{ "hidden_private_base", 192, 4 },
	{ "hidden_shared_base", 196, 4 },
	{ "hidden_queue_ptr", 200, 8 },
};

const struct implicit_block implicit_blocks[IMPLICIT_BLOCK_COUNT] = {
	{ 2, 4, 56, before_v5, ARRAY_SIZE(before_v5) },
	{ 5, 6, 256, from_v5, ARRAY_SIZE(from_v5) },
};

const struct implicit_block *implicit_block_of(unsigned int version)
{
	array_foreach(block, implicit_blocks)
		if (version >= block->first_version && version <= block->last_version)
			return block;
	return NULL;
}

bool implicit_block_is_used(const struct implicit_block *block, const struct binary *binary)
{
	for (size_t i = 0; i < binary->object_count; i++)
		if (implicit_block_of(binary->objects[i].version) == block)
			return true;
	return false;
}

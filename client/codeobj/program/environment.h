/* The parts of a folder or an archive: all that its programs could load. */
#pragma once

#include "client/codeobj/program/folder.h"
#include "client/codeobj/program/gather.h"

/*
 * Reads the files of @listing, and adds them through @gatherer or straight to @parts. Returns how
 * many archives were passed over.
 */
size_t environment_gather(struct catalog *catalog, const struct listing *listing,
			  struct gatherer *gatherer, struct part_list *parts, struct buffer *rocms,
			  bool is_image);

/* The processes on the GPUs, in the columns of "ps". */
#pragma once

#include "client/top/canvas.h"
#include "client/top/model.h"

/* In these, @gpu is the one whose processes are listed, or NULL for all. */

/* The rows that the whole list needs. */
int process_list_height(const struct model *model, const json_t *gpu);

/*
 * Draws from the row *first on, which is moved back if it is past the end. @order counts through
 * the ways to sort, and starts again after the last.
 */
void process_list_draw(struct area area, const struct model *model, const json_t *gpu,
		       unsigned int order, int *first);

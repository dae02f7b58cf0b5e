/* A row for each physical GPU, with as many graphs as the width allows. */
#pragma once

#include "client/top/canvas.h"
#include "client/top/model.h"

/*
 * Marks the GPU at position @selected, and moves *first so that it is among the rows shown. If not
 * all graphs fit, @graphed and the quantities after it get one.
 */
void gpu_table_draw(struct area area, const struct model *model, int selected,
		    enum quantity graphed, int *first);

/* One physical GPU: its name, its other readings, its partitions, and large graphs. */
#pragma once

#include "client/top/canvas.h"
#include "client/top/model.h"

/* It needs the first to be worth showing beside other panels, and gains nothing past the second. */
#define GPU_DETAIL_HEIGHT_MIN 7
#define GPU_DETAIL_HEIGHT_MAX 22

void gpu_detail_draw(struct area area, const struct history *history, const json_t *gpu);
